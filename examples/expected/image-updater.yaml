apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd-image-updater.argoproj.io/image-list: web=registry.example.com/web
    argocd-image-updater.argoproj.io/write-back-method: git
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: web-dev
  namespace: argocd
spec:
  destination:
    namespace: web-dev
    server: https://kubernetes.default.svc
  project: default
  source:
    helm:
      parameters:
      - forceString: true
        name: image.tag
        value: "1.0"
      - name: replicas
        value: "1"
      - name: ingress.host
        value: dev.example.com
      valuesObject:
        image:
          tag: "1.0"
        ingress:
          host: dev.example.com
        replicas: 1
    path: web
    repoURL: https://git.example.com/apps.git
    targetRevision: main
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd-image-updater.argoproj.io/image-list: web=registry.example.com/web
    argocd-image-updater.argoproj.io/write-back-method: git
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: web-prod
  namespace: argocd
spec:
  destination:
    namespace: web-prod
    server: https://kubernetes.default.svc
  project: default
  source:
    helm:
      parameters:
      - forceString: true
        name: image.tag
        value: "1.0"
      - name: replicas
        value: "4"
      - name: ingress.host
        value: prod.example.com
      valuesObject:
        image:
          tag: "1.0"
        ingress:
          host: prod.example.com
        replicas: 4
    path: web
    repoURL: https://git.example.com/apps.git
    targetRevision: main
