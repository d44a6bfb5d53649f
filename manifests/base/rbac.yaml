apiVersion: v1
kind: ServiceAccount
metadata:
  name: appsetd
  labels: {app.kubernetes.io/name: appsetd}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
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
  # Lets an Application's owner reference block the deletion of its set.
  - apiGroups: [argoproj.io]
    resources: [applicationsets/finalizers]
    verbs: [update]
  - apiGroups: [argoproj.io]
    resources: [appprojects]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [58ac56fa.applicationsets.argoproj.io]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: appsetd
  labels: {app.kubernetes.io/name: appsetd}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: appsetd}
subjects:
  - {kind: ServiceAccount, name: appsetd}
