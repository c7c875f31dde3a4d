{{/*
The policies of the pods that run now, as JSON, by the names of their ConfigMaps. If an upgrade fails, these pods go
on, so they must keep their ConfigMaps and their rights.
*/}}
{{- define "csrkit.runningPolicies" -}}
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
{{- toJson $policies -}}
{{- end -}}

{{/* The signers that the new policy or a running one approves for, as JSON. */}}
{{- define "csrkit.approvedSigners" -}}
{{- $approved := (include "csrkit.jobs" . | fromJson).approved -}}
{{- if .Values.ownSigners.enabled -}}
  {{- range include "csrkit.runningPolicies" . | fromJson -}}
    {{- $signers := (fromYaml .).signers -}}
    {{- range ternary $signers list (kindIs "slice" $signers) -}}
      {{- if or (.approve).users (.approve).groups }}{{ $approved = append $approved .name }}{{ end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toJson $approved -}}
{{- end -}}
