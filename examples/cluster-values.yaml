# Helm values for each cluster, from the annotations of its Secret. Argo CD's own controller makes
# the same Applications of this set.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: cluster-values
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - clusters:
        selector:
          matchLabels: {cloud: aws}
  template:
    metadata:
      name: 'load-balancer-{{ .name }}'
    spec:
      project: default
      source:
        repoURL: https://charts.example.com
        chart: load-balancer
        targetRevision: 1.8.0
        helm:
          valuesObject:
            clusterName: '{{ .name }}'
            stage: '{{ index .metadata.annotations "example.com/stage" }}'
            vpcId: '{{ index .metadata.annotations "example.com/vpc-id" }}'
      destination:
        server: '{{ .server }}'
        namespace: kube-system
---
apiVersion: v1
kind: Secret
metadata:
  name: dublin
  labels: {argocd.argoproj.io/secret-type: cluster, cloud: aws}
  annotations: {example.com/stage: dev, example.com/vpc-id: vpc-0a1b2c3d}
stringData:
  name: dublin
  server: https://dublin.example.com
---
apiVersion: v1
kind: Secret
metadata:
  name: oregon
  labels: {argocd.argoproj.io/secret-type: cluster, cloud: aws}
  annotations: {example.com/stage: prod, example.com/vpc-id: vpc-9f8e7d6c}
stringData:
  name: oregon
  server: https://oregon.example.com
