{{- if .Values.ownSigners.enabled -}}
{{- $jobs := include "csrkit.jobs" . | fromJson -}}
{{- $byVerbs := dict -}}
{{- range $jobs.defined -}}
  {{- $verbs := list (ternary "sign" "" (has . $jobs.withCa)) (ternary "approve" "" (has . $jobs.approved)) | compact | join ", " -}}
  {{- $_ := set $byVerbs $verbs (append (get $byVerbs $verbs | default list) .) -}}
{{- end -}}
{{ include "csrkit.role" (list . "own-signers" "") }}
  {{- range $verbs, $signers := $byVerbs }}
  {{- include "csrkit.onSigners" (list $verbs $signers) }}
  {{- end }}
{{- end }}
