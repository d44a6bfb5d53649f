apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appsetd
  labels: {app.kubernetes.io/name: appsetd}
rules:
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [argoproj.io]
    resources: [applicationsets]
    verbs: [get, list, watch, patch]
  - apiGroups: [argoproj.io]
    resources: [applicationsets/status]
    verbs: [patch]
  - apiGroups: [argoproj.io]
    resources: [applicationsets/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: appsetd
  labels: {app.kubernetes.io/name: appsetd}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: appsetd}
subjects:
  - {kind: ServiceAccount, name: appsetd}
