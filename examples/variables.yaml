# One set, applied unchanged to several installations of Argo CD. Each has its own ConfigMap, and
# may give the controller a revision in its environment:
#
#   TARGET_REVISION=v2.4.1 appsetd render --allowed-env TARGET_REVISION examples/variables.yaml
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: variables
  annotations:
    appsetd/variables-from: env, configmap/cluster-identity
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - list:
        elements: [{name: ingress}, {name: monitoring}]
  template:
    metadata:
      name: '{{ .name }}'
    spec:
      project: default
      source:
        repoURL: https://git.example.com/platform.git
        targetRevision: ${TARGET_REVISION:-main}
        path: '{{ env "STAGE" }}/{{ .name }}'
        helm:
          parameters:
            - {name: clusterName, value: $CLUSTER_NAME}
            - {name: appName, value: $ARGOCD_APP_NAME} # left for Argo CD to expand
      destination:
        server: https://kubernetes.default.svc
        namespace: '{{ .name }}'
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-identity
  labels: {appsetd/variables: "true"}
data:
  CLUSTER_NAME: frankfurt-1
  STAGE: prod
