# appsetd with the rights to serve sets in other namespaces than Argo CD's. Which ones it serves is
# applicationsetcontroller.namespaces in the ConfigMap argocd-cmd-params-cm.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: argocd
resources:
  - ../base
  - rbac.yaml
components:
  - ../crds/full
