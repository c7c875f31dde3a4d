{{- /* A changed policy gets a new ConfigMap, and so new pods, which do not start if it is bad. */ -}}
{{- $policies := include "csrkit.runningPolicies" . | fromJson -}}
{{- if (include "csrkit.jobs" . | fromJson).usesPolicy -}}
  {{- $_ := set $policies (include "csrkit.policyName" .) .Values.ownSigners.policy -}}
{{- end -}}
{{- range $name, $text := $policies }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ quote $name }}
  namespace: {{ quote $.Release.Namespace }}
  annotations:
    # Argo CD cannot look up the running pods, so it is told to keep an old policy until the new pods are ready.
    argocd.argoproj.io/sync-options: PruneLast=true
data:
  policy.yaml: {{ toJson $text }}
{{- end }}
