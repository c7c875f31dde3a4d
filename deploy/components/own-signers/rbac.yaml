# @generated from deploy/chart by `make kustomize`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "csrkit-own-signers"
rules:
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames:
      - "example.com/webhook"
    verbs: [sign, approve]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "csrkit-own-signers"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "csrkit-own-signers"
subjects:
  - kind: ServiceAccount
    name: csrkit-controller
    namespace: "kube-system"
