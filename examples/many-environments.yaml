# Helm values built with range, and the repository and path chosen for each environment with
# ternary and printf. The string form of `merge` lets one template span many fields.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: many-environments
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - matrix:
        generators:
          - list:
              elements:
                - {stage: dev, released: false, replicas: 1, hosts: [shop]}
                - {stage: staging, released: true, replicas: 2, hosts: [shop]}
                - {stage: prod, released: true, replicas: 6, hosts: [shop, www]}
          - list:
              elements: [{region: eu}, {region: us}]
  template:
    metadata:
      name: 'shop-{{ .stage }}-{{ .region }}'
    spec:
      project: default
      source:
        repoURL: 'https://git.example.com/{{ ternary "releases" "shop" .released }}.git'
        targetRevision: main
        path: '{{ ternary (printf "shop/%s/%s" .stage .region) "chart" .released }}'
      destination:
        server: https://kubernetes.default.svc
        namespace: 'shop-{{ .stage }}-{{ .region }}'
  patches:
    - merge: |
        spec:
          source:
            helm:
              valuesObject:
                replicas: {{ .replicas }}
                hosts:
                {{- range .hosts }}
                  - {{ printf "%s.%s.%s.example.com" . $.stage $.region | toJson }}
                {{- end }}
