# One set that makes Helm Applications for some rows and Kustomize ones for others. What stands
# under a key that comes out empty is not evaluated, so a row needs only its own tool's parameters.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: helm-or-kustomize
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - list:
        elements:
          - name: cache
            tool: helm
            helm: {release: redis, skipCrds: true}
          - name: shop
            tool: kustomize
            kustomize:
              images: ["registry.example.com/shop:2.4.1"]
  template:
    metadata:
      name: '{{ .name }}'
    spec:
      project: default
      source:
        repoURL: https://git.example.com/apps.git
        targetRevision: main
        path: '{{ .name }}'
        '{{ if eq .tool "helm" }}helm{{ end }}':
          releaseName: '{{ .helm.release }}'
          skipCrds: '{{ .helm.skipCrds }}' # read as a boolean
        '{{ if eq .tool "kustomize" }}kustomize{{ end }}':
          images: '{{ toJson .kustomize.images }}' # read as a list
      destination:
        server: https://kubernetes.default.svc
        namespace: '{{ .name }}'
