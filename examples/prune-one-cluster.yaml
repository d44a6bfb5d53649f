# A JSON patch turns pruning on for one cluster. The selector tests the row, as a generator's does.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: prune-one-cluster
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - clusters:
        selector:
          matchLabels: {team: engineering}
  template:
    metadata:
      name: 'guestbook-{{ .name }}'
    spec:
      project: default
      source:
        repoURL: https://git.example.com/apps.git
        targetRevision: main
        path: guestbook
      destination:
        server: '{{ .server }}'
        namespace: guestbook
      syncPolicy:
        automated: {prune: false, selfHeal: true}
  patches:
    - selector:
        matchLabels: {name: engineering-prod}
      ops:
        - {op: replace, path: /spec/syncPolicy/automated/prune, value: true}
---
apiVersion: v1
kind: Secret
metadata:
  name: engineering-dev
  labels: {argocd.argoproj.io/secret-type: cluster, team: engineering}
stringData:
  name: engineering-dev
  server: https://engineering-dev.example.com
---
apiVersion: v1
kind: Secret
metadata:
  name: engineering-prod
  labels: {argocd.argoproj.io/secret-type: cluster, team: engineering}
stringData:
  name: engineering-prod
  server: https://engineering-prod.example.com
