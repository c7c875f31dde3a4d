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
  # A CA signs only while its signer's published bundle verifies it.
  - apiGroups: [certificates.k8s.io]
    resources: [clustertrustbundles]
    verbs: [list, watch]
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "csrkit-bundle-reading"
  namespace: "kube-public"
rules:
  # On a cluster without ClusterTrustBundles, each signer's bundle is a ConfigMap here.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "csrkit-bundle-reading"
  namespace: "kube-public"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "csrkit-bundle-reading"
subjects:
  - kind: ServiceAccount
    name: csrkit-controller
    namespace: "kube-system"
