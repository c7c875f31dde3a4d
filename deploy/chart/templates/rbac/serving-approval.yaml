{{- if .Values.servingApproval.enabled -}}
{{ include "csrkit.role" (list . "serving-approval" "") }}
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
{{- end }}
