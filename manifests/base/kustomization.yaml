# appsetd for Argo CD's namespace, without a CRD. Add ../crds/full or ../crds/minimal as a component.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - deployment.yaml
  - service.yaml
