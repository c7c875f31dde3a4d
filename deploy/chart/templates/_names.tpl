{{/* Roles have no namespace, so every name starts with the release's. */}}
{{- define "csrkit.prefix" -}}
{{- $name := .Release.Name | replace "." "-" -}}
{{- ternary $name (print "csrkit-" $name) (hasPrefix "csrkit" $name) | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "csrkit.name" -}}
{{ include "csrkit.prefix" . }}-controller
{{- end -}}

{{- define "csrkit.policyName" -}}
{{ include "csrkit.prefix" . }}-policy-{{ sha256sum .Values.ownSigners.policy | trunc 10 }}
{{- end -}}

{{- define "csrkit.labels" -}}
{{- $usual := dict "app.kubernetes.io/name" "csrkit" "app.kubernetes.io/instance" .Release.Name -}}
{{- .Values.selectorLabels | default $usual | toYaml -}}
{{- end -}}

{{/* Takes the root and any further labels. */}}
{{- define "csrkit.metadata" -}}
{{- $root := first . -}}
metadata:
  name: {{ include "csrkit.name" $root }}
  namespace: {{ $root.Release.Namespace | quote }}
  labels:
    {{- merge (include "csrkit.labels" $root | fromYaml) (last .) | toYaml | nindent 4 }}
{{- end -}}
