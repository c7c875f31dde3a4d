{{- /* The controller reloads the policy, so a change need not replace the pods. */ -}}
{{- if (include "csrkit.jobs" . | fromJson).usesPolicy -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "csrkit.prefix" . }}-policy
  namespace: {{ quote .Release.Namespace }}
data:
  policy.yaml: {{ toJson .Values.ownSigners.policy }}
{{- end }}
