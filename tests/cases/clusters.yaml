- name: each Secret is a row, and the local cluster comes last
  clusters: &fleet
    - {name: eu-prod, labels: {env: prod, region: eu}, annotations: {owner: Team A}, project: core}
    - {name: us-dev, labels: {env: dev}}
  generators:
    - clusters: {}
  want:
    - name: eu-prod
      nameNormalized: eu-prod
      server: https://eu-prod.example.com
      project: core
      metadata.labels.argocd.argoproj.io/secret-type: cluster
      metadata.labels.env: prod
      metadata.labels.region: eu
      metadata.annotations.owner: Team A
    - name: us-dev
      nameNormalized: us-dev
      server: https://us-dev.example.com
      project: ""
      metadata.labels.argocd.argoproj.io/secret-type: cluster
      metadata.labels.env: dev
    - &local
      name: in-cluster
      nameNormalized: in-cluster
      server: https://kubernetes.default.svc
      project: ""
  warnings: []

- name: Go rows nest the metadata, and leave out empty annotations
  clusters: *fleet
  goTemplate: true
  generators:
    - clusters: {selector: {matchLabels: {env: dev}}}
  want:
    - name: us-dev
      nameNormalized: us-dev
      server: https://us-dev.example.com
      project: ""
      metadata: {labels: {argocd.argoproj.io/secret-type: cluster, env: dev}}

- name: labels and values are maps of strings to a template
  clusters: *fleet
  goTemplate: true
  generators:
    - clusters: {selector: {matchLabels: {env: dev}}, values: {a: b}}
  template:
    metadata:
      annotations: {types: "{{ typeOf .metadata }}, {{ typeOf .metadata.labels }}, {{ typeOf .values }}"}
  applications:
    - metadata.annotations: {types: "map[string]interface {}, map[string]string, map[string]string"}

- name: any selector drops the local cluster, even one that it would pass
  clusters: *fleet
  generators:
    - clusters: {selector: {matchExpressions: [{key: env, operator: NotIn, values: [prod]}]}}
  applications: [{metadata.name: us-dev}]

- name: a selector with nothing in it keeps the local cluster
  clusters: *fleet
  generators:
    - clusters: {selector: {matchLabels: {}, matchExpressions: []}}
  applications: [{metadata.name: eu-prod}, {metadata.name: in-cluster}, {metadata.name: us-dev}]

- name: labels and expressions must all hold
  clusters: *fleet
  generators:
    - clusters:
        selector:
          matchLabels: {argocd.argoproj.io/secret-type: cluster}
          matchExpressions:
            - {key: env, operator: In, values: [dev, prod]}
            - {key: region, operator: Exists}
            - {key: retired, operator: DoesNotExist}
  applications: [{metadata.name: eu-prod}]

- name: the secret-type in matchLabels is overwritten
  clusters: *fleet
  generators:
    - clusters: {selector: {matchLabels: {argocd.argoproj.io/secret-type: repository}}}
  applications: [{metadata.name: eu-prod}, {metadata.name: us-dev}]

- name: an unknown operator is located
  clusters: *fleet
  generators:
    - clusters: {selector: {matchExpressions: [{key: env, operator: Has}]}}
  error: 'generators[0].clusters: selector: matchExpressions[0]: unknown operator "Has"'

- name: a cluster selector's values must be label values
  clusters: *fleet
  generators:
    - clusters: {selector: {matchLabels: {url: "https://a"}}}
  error: 'selector: matchLabels.url: "https://a" is not a label value'

- name: legacy values are rendered against each row, and cannot see each other
  clusters: *fleet
  generators:
    - clusters:
        values: {env: "{{metadata.labels.env}}-{{name}}", copy: "{{values.env}}", "{{name}}": key}
  template: {metadata: {annotations: {a: "{{values.env}} {{values.copy}}"}}}
  applications:
    - metadata.annotations: {a: "prod-eu-prod {{values.env}}"}
    - metadata.annotations: {a: "{{metadata.labels.env}}-in-cluster {{values.env}}"}
    - metadata.annotations: {a: "dev-us-dev {{values.env}}"}

- name: a value that fails names its row
  clusters: *fleet
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - clusters: {values: {region: "{{ .metadata.labels.region }}"}}
  error: "generators[0].clusters: row 2 (name=us-dev): values.region: line 1, column "

- name: a value that does not parse is no error while there are no rows
  clusters: *fleet
  goTemplate: true
  generators:
    - clusters: {selector: {matchLabels: {env: none}}, values: {a: "{{ if }}"}}
  want: []

- name: one generator's values do not reach another's rows
  clusters: *fleet
  goTemplate: true
  generators:
    - clusters: {selector: {matchLabels: {env: dev}}, values: {tier: first}}
    - clusters: {selector: {matchLabels: {env: dev}}}
  template: {metadata: {name: '{{ with .values }}{{ .tier }}{{ else }}plain{{ end }}'}}
  applications: [{metadata.name: first}, {metadata.name: plain}]

- name: a value that changes the row changes a copy
  differs: the reference keeps the change in the row
  clusters: *fleet
  goTemplate: true
  generators:
    - clusters:
        selector: {matchLabels: {env: dev}}
        values: {a: '{{ $_ := set . "name" "changed" }}{{ .name }}'}
  template: {metadata: {name: "{{ .name }}-{{ .values.a }}"}}
  applications: [{metadata.name: us-dev-changed}]

- name: flatList gives one row, with the values in each item
  clusters: *fleet
  goTemplate: true
  generators:
    - clusters: {flatList: true, selector: {matchLabels: {env: prod}}, values: {id: "{{ .name }}!"}}
  template:
    metadata:
      name: all
      annotations: {a: "{{ typeOf .clusters }} {{ range .clusters }}{{ .values.id }}{{ end }}"}
  applications: [{metadata.annotations: {a: "[]map[string]interface {} eu-prod!"}}]

- name: flatList gives its row even with no clusters
  clusters: *fleet
  goTemplate: true
  generators:
    - clusters: {flatList: true, selector: {matchLabels: {env: none}}}
  want: [{clusters: null}]

- name: a Secret for the local server replaces the implicit cluster
  clusters:
    - {name: Home_Base, server: "https://kubernetes.default.svc"}
  generators:
    - clusters: {}
  template: {metadata: {name: "{{nameNormalized}}"}}
  applications: [{metadata.name: home-base}]

- name: with no Secrets there is the local cluster
  generators:
    - clusters: {}
  want: [*local]

- name: Secrets that share a cluster name each give a row
  differs: the reference keeps one of them at random
  objects:
    - apiVersion: v1
      kind: Secret
      metadata: {name: one, labels: &cluster {argocd.argoproj.io/secret-type: cluster}}
      stringData: {name: twin, server: a}
    - apiVersion: v1
      kind: Secret
      metadata: {name: two, labels: *cluster}
      data: {name: dHdpbg==, server: Yg==}
  generators:
    - clusters: {selector: {matchLabels: *cluster}}
  template: {metadata: {name: "{{name}}-{{server}}"}}
  applications: [{metadata.name: twin-a}, {metadata.name: twin-b}]
  warnings: ['the cluster Secrets one and two are both named "twin"']
