apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: ingress
  namespace: argocd
spec:
  destination:
    namespace: ingress
    server: https://kubernetes.default.svc
  project: default
  source:
    helm:
      parameters:
      - name: clusterName
        value: frankfurt-1
      - name: appName
        value: $ARGOCD_APP_NAME
    path: prod/ingress
    repoURL: https://git.example.com/platform.git
    targetRevision: main
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: monitoring
  namespace: argocd
spec:
  destination:
    namespace: monitoring
    server: https://kubernetes.default.svc
  project: default
  source:
    helm:
      parameters:
      - name: clusterName
        value: frankfurt-1
      - name: appName
        value: $ARGOCD_APP_NAME
    path: prod/monitoring
    repoURL: https://git.example.com/platform.git
    targetRevision: main
