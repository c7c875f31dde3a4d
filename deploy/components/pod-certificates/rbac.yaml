# @generated from deploy/chart by `make kustomize`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "csrkit-pod-certificates"
rules:
  - apiGroups: [certificates.k8s.io]
    resources: [podcertificaterequests]
    verbs: [list, watch]
  - apiGroups: [certificates.k8s.io]
    resources: [podcertificaterequests/status]
    verbs: [update]
  - apiGroups: [""]
    # Services are read only if a template depends on them, or ends in svc.
    resources: [pods, services]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "csrkit-pod-certificates"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "csrkit-pod-certificates"
subjects:
  - kind: ServiceAccount
    name: csrkit-controller
    namespace: "kube-system"
