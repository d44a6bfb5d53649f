apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: load-balancer-dublin
  namespace: argocd
spec:
  destination:
    namespace: kube-system
    server: https://dublin.example.com
  project: default
  source:
    chart: load-balancer
    helm:
      valuesObject:
        clusterName: dublin
        stage: dev
        vpcId: vpc-0a1b2c3d
    repoURL: https://charts.example.com
    targetRevision: 1.8.0
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  name: load-balancer-oregon
  namespace: argocd
spec:
  destination:
    namespace: kube-system
    server: https://oregon.example.com
  project: default
  source:
    chart: load-balancer
    helm:
      valuesObject:
        clusterName: oregon
        stage: prod
        vpcId: vpc-9f8e7d6c
    repoURL: https://charts.example.com
    targetRevision: 1.8.0
