# Every repository of a GitHub organisation that has the topic "deploy" goes to the clusters of the
# regions that its other topics name. Changing its topics moves its Applications.
#
# It needs cluster Secrets labelled region=eu or region=us, and a Secret "github-app" with the keys
# githubAppID and githubAppPrivateKey.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: topics-choose-clusters
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - matrix:
        generators:
          - scmProvider:
              cloneProtocol: https
              github:
                organization: acme
                appSecretName: github-app
              filters:
                - labelMatch: ^deploy$
          - clusters:
              selector:
                matchExpressions:
                  - key: region
                    operator: In
                    values:
                      - '{{ .labels | splitList "," | has "eu" | ternary "eu" "nothing" }}'
                      - '{{ .labels | splitList "," | has "us" | ternary "us" "nothing" }}'
  template:
    metadata:
      name: '{{ .repository }}-{{ .nameNormalized }}'
    spec:
      project: default
      source:
        repoURL: '{{ .url }}'
        targetRevision: '{{ .branch }}'
        path: deploy
      destination:
        server: '{{ .server }}'
        namespace: '{{ .repository }}'
