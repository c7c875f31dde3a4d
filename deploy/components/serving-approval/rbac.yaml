# @generated from deploy/chart by `make kustomize`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "csrkit-serving-approval"
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  # What Services and the API server hold, no node may claim. Services are read only where there is no ServiceCIDR.
  - apiGroups: [networking.k8s.io]
    resources: [servicecidrs]
    verbs: [list]
  - apiGroups: [""]
    resources: [services]
    verbs: [list]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  - apiGroups: [""]
    resources: [endpoints]
    resourceNames: [kubernetes]
    verbs: [get]
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames: [kubernetes.io/kubelet-serving]
    verbs: [approve]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "csrkit-serving-approval"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "csrkit-serving-approval"
subjects:
  - kind: ServiceAccount
    name: csrkit-controller
    namespace: "kube-system"
