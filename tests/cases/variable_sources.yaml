# Where variables come from, and $NAME in generators. The reference has none of this.

- name: variables are replaced in a generator's strings, keys, selectors and values
  env: &env
    STAGE: prod
    APP_TIER: gold
    APP_TOKEN: glob-must-not-reach-this
    AWS_REGION: eu-west-1
    AWS_SECRET_ACCESS_KEY: glob-must-not-reach-this
    BRACES: "{{ .name }}{{name}}"
    UNLISTED: x
  flags: &flags ["--allowed-env=STAGE,APP_*,AWS_*,AWS_REGION,BRACES"]
  annotations: &from-env {appsetd/variables-from: env}
  generators:
    - list: {elements: [{env: $STAGE, $APP_TIER: "${ABSENT:-x} $$STAGE"}, {env: dev}]}
      selector: {matchLabels: {env: "${STAGE}"}}
    - clusters: {values: {id: "{{name}}-$STAGE"}}
  want:
    - {env: prod, gold: x $STAGE}
    - name: in-cluster
      nameNormalized: in-cluster
      server: https://kubernetes.default.svc
      project: ""
      values.id: in-cluster-prod

- name: without the annotation nothing is replaced, but env sees the allowed environment
  env: *env
  flags: *flags
  goTemplate: true
  generators:
    - matrix:
        generators:
          - list: {elements: [{a: $STAGE}]}
          - list: {elements: [{b: '{{ env "STAGE" }}'}]}
  want: [{a: $STAGE, b: prod}]

- name: a variable that is not allowed is undefined
  env: *env
  flags: *flags
  annotations: *from-env
  generators: [{list: {elements: [{a: $UNLISTED}]}}]
  error: [UNLISTED, --allowed-env]

- name: a glob does not match what may be a credential, though its own name does
  env: *env
  flags: *flags
  annotations: *from-env
  generators:
    - list: {elements: [{a: "${APP_TOKEN:-no} ${AWS_SECRET_ACCESS_KEY:-no} $AWS_REGION"}]}
  want: [{a: no no eu-west-1}]

- name: a variable's value is not run as a template, however often a matrix renders
  env: *env
  flags: *flags
  annotations: *from-env
  goTemplate: true
  generators:
    - matrix:
        generators:
          - list: {elements: [{first: $BRACES}]}
          - clusters: {values: {direct: $BRACES, row: "{{ .first }}", env: '{{ env "BRACES" }}'}}
  template: {metadata: {annotations: {seen: "{{ .first }} {{ .values }}"}}}
  applications:
    - metadata.annotations:
        seen: "{{ .name }}{{name}} map[direct:{{ .name }}{{name}} env:{{ .name }}{{name}}
          row:{{ .name }}{{name}}]"

- name: text that a generator brought in is not expanded
  env: *env
  flags: *flags
  annotations: *from-env
  generators:
    - matrix:
        generators:
          - list: {elements: [{title: $$STAGE}]}
          - list: {elements: [{copy: "{{title}}"}]}
  want: [{title: $STAGE, copy: $STAGE}]

- name: later sources win
  env: *env
  flags: *flags
  annotations: {appsetd/variables-from: "configmap/first, env,configmap/last"}
  objects:
    - &first
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: first, labels: &label {appsetd/variables: "true"}}
      data: {ONLY: first, STAGE: first, APP_TIER: first}
    - {<<: *first, metadata: {name: last, labels: *label}, data: {APP_TIER: last}}
  generators: [{list: {elements: [{a: $ONLY $STAGE $APP_TIER}]}}]
  want: [{a: first prod last}]

- name: the environment counts only if it is a source
  env: *env
  flags: *flags
  annotations: &from-first {appsetd/variables-from: configmap/first}
  objects: [*first]
  generators: [{list: {elements: [{a: "${AWS_REGION:-unset}"}]}}]
  want: [{a: unset}]

- name: a ConfigMap needs the label
  annotations: *from-first
  objects: [{<<: *first, metadata: {name: first}}]
  error: 'appsetd/variables-from: ConfigMap argocd/first lacks the label appsetd/variables: "true"'

- name: a ConfigMap of another namespace is not found
  annotations: *from-first
  objects: [{<<: *first, metadata: {name: first, namespace: other, labels: *label}}]
  error: ["appsetd/variables-from: ", first, --live]

- name: an unknown source is an error
  annotations: {appsetd/variables-from: secret/keys}
  error: 'appsetd/variables-from: unknown source "secret/keys": use env or configmap/NAME'
