# @generated from deploy/chart by `make kustomize`.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: csrkit-controller
  namespace: "kube-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "csrkit-controller"
rules:
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [list, watch]
  - apiGroups: [certificates.k8s.io]
    resources:
      - certificatesigningrequests/status
      - certificatesigningrequests/approval
    verbs: [update]
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames:
      - "kubernetes.io/kube-apiserver-client"
      - "kubernetes.io/kube-apiserver-client-kubelet"
      - "kubernetes.io/kubelet-serving"
    verbs: [sign]
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames:
      - "kubernetes.io/kube-apiserver-client-kubelet"
    verbs: [approve]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "csrkit-controller"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "csrkit-controller"
subjects:
  - kind: ServiceAccount
    name: csrkit-controller
    namespace: "kube-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "csrkit-leader-election"
  namespace: "kube-system"
rules:
  # RBAC cannot limit create to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: ["csrkit-controller"]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "csrkit-events"
  namespace: "default"
rules:
  # Events about objects that have no namespace go to "default".
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "csrkit-leader-election"
  namespace: "kube-system"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "csrkit-leader-election"
subjects:
  - kind: ServiceAccount
    name: csrkit-controller
    namespace: "kube-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "csrkit-events"
  namespace: "default"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "csrkit-events"
subjects:
  - kind: ServiceAccount
    name: csrkit-controller
    namespace: "kube-system"
