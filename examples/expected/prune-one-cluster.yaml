apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: guestbook-engineering-dev
  namespace: argocd
spec:
  destination:
    namespace: guestbook
    server: https://engineering-dev.example.com
  project: default
  source:
    path: guestbook
    repoURL: https://git.example.com/apps.git
    targetRevision: main
  syncPolicy:
    automated:
      prune: false
      selfHeal: true
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: guestbook-engineering-prod
  namespace: argocd
spec:
  destination:
    namespace: guestbook
    server: https://engineering-prod.example.com
  project: default
  source:
    path: guestbook
    repoURL: https://git.example.com/apps.git
    targetRevision: main
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
