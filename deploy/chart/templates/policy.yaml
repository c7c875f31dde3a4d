{{- /*
A changed policy gets a new ConfigMap, and so new pods, which do not start if it is bad. The ConfigMaps of the pods that
run now stay in the release, so that those pods can still be restarted or replaced if the upgrade fails.
*/ -}}
{{- $policies := dict -}}
{{- if .Release.IsUpgrade -}}
  {{- range (lookup "apps/v1" "ReplicaSet" .Release.Namespace "").items -}}
    {{- $owner := first (.metadata.ownerReferences | default list) | default dict -}}
    {{- if and (eq ($owner.name | default "") (include "csrkit.name" $)) .spec.replicas -}}
      {{- range .spec.template.spec.volumes -}}
        {{- $name := dig "configMap" "name" "" . -}}
        {{- if hasPrefix (print (include "csrkit.prefix" $) "-policy") $name | and (eq .name "policy") -}}
          {{- with (lookup "v1" "ConfigMap" $.Release.Namespace $name).data -}}
            {{- $_ := set $policies $name (get . "policy.yaml") -}}
          {{- end -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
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
