# @generated from deploy/chart by `make kustomize`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "csrkit-cleaner"
rules:
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "csrkit-cleaner"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "csrkit-cleaner"
subjects:
  - kind: ServiceAccount
    name: csrkit-controller
    namespace: "kube-system"
