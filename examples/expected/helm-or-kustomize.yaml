apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: cache
  namespace: argocd
spec:
  destination:
    namespace: cache
    server: https://kubernetes.default.svc
  project: default
  source:
    helm:
      releaseName: redis
      skipCrds: true
    path: cache
    repoURL: https://git.example.com/apps.git
    targetRevision: main
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: shop
  namespace: argocd
spec:
  destination:
    namespace: shop
    server: https://kubernetes.default.svc
  project: default
  source:
    kustomize:
      images:
      - registry.example.com/shop:2.4.1
    path: shop
    repoURL: https://git.example.com/apps.git
    targetRevision: main
