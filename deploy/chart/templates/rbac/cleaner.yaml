{{- if .Values.cleaner.enabled -}}
{{ include "csrkit.role" (list . "cleaner" "") }}
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [delete]
{{- end }}
