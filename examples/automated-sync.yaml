# Automated sync for some rows only. Where the key comes out as "turtles", which is no field of an
# Application, it is dropped with all that is under it.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: automated-sync
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - list:
        elements:
          - {stage: dev, automated: "true"}
          - {stage: prod, automated: "false"}
  template:
    metadata:
      name: 'guestbook-{{ .stage }}'
    spec:
      project: default
      source:
        repoURL: https://git.example.com/apps.git
        targetRevision: main
        path: guestbook
      destination:
        server: https://kubernetes.default.svc
        namespace: 'guestbook-{{ .stage }}'
      syncPolicy:
        '{{ ternary "automated" "turtles" (eq .automated "true") }}': {}
