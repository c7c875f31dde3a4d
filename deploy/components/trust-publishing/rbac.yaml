# @generated from deploy/chart by `make kustomize`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "csrkit-trust-publishing"
rules:
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames:
      - "example.com/webhook"
    verbs: [attest]
  - apiGroups: [certificates.k8s.io]
    resources: [clustertrustbundles]
    verbs: [list, watch, create, patch]
  # RBAC cannot limit these to the objects that have the label.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [list, watch, patch]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list, watch, patch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch, patch]
  # An Event tells an object's owner why it does not get the CAs.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "csrkit-trust-publishing"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "csrkit-trust-publishing"
subjects:
  - kind: ServiceAccount
    name: csrkit-controller
    namespace: "kube-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "csrkit-bundle-publishing"
  namespace: "kube-public"
rules:
  # On a cluster without ClusterTrustBundles, each signer's bundle is a ConfigMap here.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "csrkit-bundle-publishing"
  namespace: "kube-public"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "csrkit-bundle-publishing"
subjects:
  - kind: ServiceAccount
    name: csrkit-controller
    namespace: "kube-system"
