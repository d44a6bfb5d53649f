apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: guestbook-dev
  namespace: argocd
spec:
  destination:
    namespace: guestbook-dev
    server: https://kubernetes.default.svc
  project: default
  source:
    path: guestbook
    repoURL: https://git.example.com/apps.git
    targetRevision: main
  syncPolicy:
    automated: {}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: guestbook-prod
  namespace: argocd
spec:
  destination:
    namespace: guestbook-prod
    server: https://kubernetes.default.svc
  project: default
  source:
    path: guestbook
    repoURL: https://git.example.com/apps.git
    targetRevision: main
