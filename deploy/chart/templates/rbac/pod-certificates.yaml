{{- if .Values.pods.enabled -}}
{{ include "csrkit.role" (list . "pod-certificates" "") }}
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
{{- end }}
