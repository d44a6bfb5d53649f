apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: shop-dev-eu
  namespace: argocd
spec:
  destination:
    namespace: shop-dev-eu
    server: https://kubernetes.default.svc
  project: default
  source:
    helm:
      valuesObject:
        hosts:
        - shop.dev.eu.example.com
        replicas: 1
    path: chart
    repoURL: https://git.example.com/shop.git
    targetRevision: main
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: shop-dev-us
  namespace: argocd
spec:
  destination:
    namespace: shop-dev-us
    server: https://kubernetes.default.svc
  project: default
  source:
    helm:
      valuesObject:
        hosts:
        - shop.dev.us.example.com
        replicas: 1
    path: chart
    repoURL: https://git.example.com/shop.git
    targetRevision: main
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: shop-prod-eu
  namespace: argocd
spec:
  destination:
    namespace: shop-prod-eu
    server: https://kubernetes.default.svc
  project: default
  source:
    helm:
      valuesObject:
        hosts:
        - shop.prod.eu.example.com
        - www.prod.eu.example.com
        replicas: 6
    path: shop/prod/eu
    repoURL: https://git.example.com/releases.git
    targetRevision: main
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: shop-prod-us
  namespace: argocd
spec:
  destination:
    namespace: shop-prod-us
    server: https://kubernetes.default.svc
  project: default
  source:
    helm:
      valuesObject:
        hosts:
        - shop.prod.us.example.com
        - www.prod.us.example.com
        replicas: 6
    path: shop/prod/us
    repoURL: https://git.example.com/releases.git
    targetRevision: main
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: shop-staging-eu
  namespace: argocd
spec:
  destination:
    namespace: shop-staging-eu
    server: https://kubernetes.default.svc
  project: default
  source:
    helm:
      valuesObject:
        hosts:
        - shop.staging.eu.example.com
        replicas: 2
    path: shop/staging/eu
    repoURL: https://git.example.com/releases.git
    targetRevision: main
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: shop-staging-us
  namespace: argocd
spec:
  destination:
    namespace: shop-staging-us
    server: https://kubernetes.default.svc
  project: default
  source:
    helm:
      valuesObject:
        hosts:
        - shop.staging.us.example.com
        replicas: 2
    path: shop/staging/us
    repoURL: https://git.example.com/releases.git
    targetRevision: main
