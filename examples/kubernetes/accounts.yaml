# The accounts and rights that Iskra needs in one namespace. See docs/kubernetes.md.

# For drivers that run in pods.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: iskra
---
# For executors, which do not use the API.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: iskra-executor
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: iskra-driver
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete]
  # Optional: says why a volume cannot be mounted.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: iskra-driver
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: iskra-driver
subjects:
  - kind: ServiceAccount
    name: iskra
---
# A driver outside the cluster needs this beside iskra-driver. Bind both to its user.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: iskra-lease
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, patch, delete]
