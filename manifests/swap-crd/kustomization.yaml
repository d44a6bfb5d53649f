# Puts our ApplicationSet CRD in the place of a stock Argo CD's.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - remove-stock
  - ../crds/full
