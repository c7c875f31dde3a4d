{{- if and .Values.outsideKeys.enabled .Values.outsideKeys.vault.reviewOwnToken -}}
{{ include "csrkit.role" (list . "vault-login" "") }}
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
{{- end }}
