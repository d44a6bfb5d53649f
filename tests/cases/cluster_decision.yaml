- name: each decision that names a cluster is a row, with its fields as text
  clusters: &fleet [{name: eu, server: "https://eu.example.com/"}, {name: us}]
  objects:
    - &placements
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: placements}
      data: {apiVersion: example.com/v1, kind: placements, statusListKey: decisions, matchKey: target}
    - apiVersion: example.com/v1
      kind: Placement
      metadata: {name: web}
      status:
        decisions:
          - {target: us, weight: 1234567, share: 0.5, zones: [1234567, {a: null}]}
          - {target: gone}
          - {reason: no target}
          - {target: in-cluster, name: home}
          - {target: eu}
  generators:
    - clusterDecisionResource: {configMapRef: placements, name: web, values: {raw: "{{name}}"}}
  want:
    - name: us
      server: https://us.example.com
      target: us
      weight: "1234567"
      share: "0.5"
      zones: "[1234567 map[a:<nil>]]"
      values.raw: "{{name}}"
    - {name: home, server: "https://kubernetes.default.svc", target: in-cluster, values.raw: "{{name}}"}
    - {name: eu, server: "https://eu.example.com", target: eu, values.raw: "{{name}}"}
  warnings: ['a decision is skipped: its target, "gone", names no cluster']

- name: a label selector reads several resources, whose list is `clusters` by default
  clusters: *fleet
  objects:
    - {<<: *placements, data: {apiVersion: example.com/v1, kind: placements, matchKey: name}}
    - &placement
      apiVersion: example.com/v1
      kind: Placement
      metadata: {name: a, labels: {app: web}}
      status: {clusters: [{name: us}]}
    - {<<: *placement, metadata: {name: b, labels: {app: db}}}
    - {<<: *placement, metadata: {name: c, labels: {app: api}}, status: {clusters: [{name: eu}]}}
    - {<<: *placement, metadata: {name: d, labels: {app: api}}, status: {clusters: []}}
  goTemplate: true
  generators:
    - clusterDecisionResource:
        configMapRef: placements
        labelSelector: {matchExpressions: [{key: app, operator: In, values: [web, api]}]}
        values: {tier: gold}
  want:
    - {name: us, server: "https://us.example.com", values: {tier: gold}}
    - {name: eu, server: "https://eu.example.com", values: {tier: gold}}

- name: a name and a selector exclude each other
  objects: [*placements]
  generators:
    - clusterDecisionResource: {configMapRef: placements, name: a, labelSelector: {matchLabels: {a: b}}}
  error: "generators[0].clusterDecisionResource: set either name or labelSelector"

- name: finding no resource is an error
  objects: [*placements]
  generators: &by-name
    - clusterDecisionResource: {configMapRef: placements, name: a}
  error: 'no placements in namespace argocd match "a"; add one as a PATH'

- name: a missing ConfigMap says how to supply it
  generators: *by-name
  error: ["clusterDecisionResource: configMapRef: ", placements, --live]

- name: the apiVersion needs a group
  objects: [{<<: *placements, data: {apiVersion: v1, kind: pods, matchKey: a}}]
  generators: *by-name
  error: "ConfigMap placements: apiVersion must have the form group/version"

- name: a ConfigMap without matchKey is an error
  differs: the reference gives no rows, which deletes the Applications
  objects: [{<<: *placements, data: {apiVersion: example.com/v1, kind: placements}}, *placement]
  generators: *by-name
  error: "ConfigMap placements: matchKey must give the field"

- name: it is an error if no resource has a status yet
  differs: the reference gives no rows, which deletes the Applications
  objects: [*placements, {<<: *placement, status: {}}]
  generators: *by-name
  error: "none of the placements that match has status.decisions yet"

- name: a resource that has no status yet does not hold up the others
  clusters: *fleet
  objects:
    - *placements
    - {<<: *placement, status: null}
    - {<<: *placement, metadata: {name: b, labels: {app: web}}, status: {decisions: [{target: us}]}}
    - {<<: *placement, metadata: {name: c, labels: {app: web}}, status: {conditions: []}}
  generators:
    - clusterDecisionResource: {configMapRef: placements, labelSelector: {matchLabels: {app: web}}}
  want: [{name: us, server: "https://us.example.com", target: us}]
  warnings: [placements/a has no status.decisions yet, placements/c has no status.decisions yet]

- name: decisions that are no list are an error
  objects: [*placements, {<<: *placement, status: {decisions: us}}]
  generators: *by-name
  error: "placements/a: status.decisions: expected a list, found a string"

- name: a decision that is no object is located
  differs: the reference panics, which also fails the pass
  objects: [*placements, {<<: *placement, status: {decisions: [us]}}]
  generators: *by-name
  error: "placements/a: status.decisions[0]: expected an object, found a string"
