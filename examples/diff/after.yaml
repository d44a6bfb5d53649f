apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop
spec:
  goTemplate: true
  generators:
    - list:
        elements:
          - {region: asia, cluster: prod-tokyo}
          - {region: eu, cluster: prod-dublin}
          - {region: gb, cluster: prod-london}
          - {region: us, cluster: prod-ohio}
  template:
    metadata:
      name: 'shop-{{ .region }}'
    spec:
      project: default
      source:
        repoURL: https://charts.example.com
        chart: shop
        targetRevision: 2.5.0
      destination:
        name: '{{ .cluster }}'
        namespace: shop
