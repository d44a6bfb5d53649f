# Image Updater commits a file .argocd-source-web-prod.yaml beside the chart:
#
#   helm:
#     parameters:
#       - {name: image.tag, value: 1.5.0, forcestring: true}
#
# That list replaces the Application's parameters, so `replicas` and `ingress.host` would never
# reach Helm. The annotation also writes them as values, which the file leaves alone.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: image-updater
  annotations:
    appsetd/helm-parameters-as-values: "true"
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - list:
        elements:
          - {stage: dev, replicas: "1"}
          - {stage: prod, replicas: "4"}
  template:
    metadata:
      name: 'web-{{ .stage }}'
      annotations:
        argocd-image-updater.argoproj.io/image-list: web=registry.example.com/web
        argocd-image-updater.argoproj.io/write-back-method: git
    spec:
      project: default
      source:
        repoURL: https://git.example.com/apps.git
        targetRevision: main
        path: web
        helm:
          parameters:
            - {name: image.tag, value: "1.0", forceString: true}
            - {name: replicas, value: '{{ .replicas }}'}
            - {name: ingress.host, value: '{{ .stage }}.example.com'}
      destination:
        server: https://kubernetes.default.svc
        namespace: 'web-{{ .stage }}'
