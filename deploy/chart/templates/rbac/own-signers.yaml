{{- if .Values.ownSigners.enabled -}}
{{- $jobs := include "csrkit.jobs" . | fromJson -}}
{{- $approved := include "csrkit.approvedSigners" . | fromJsonArray -}}
{{- $byVerbs := dict -}}
{{- range $jobs.defined -}}
  {{- $verbs := list (ternary "sign" "" (has . $jobs.withCa)) (ternary "approve" "" (has . $approved)) | compact | join ", " -}}
  {{- $_ := set $byVerbs $verbs (append (get $byVerbs $verbs | default list) .) -}}
{{- end -}}
{{ include "csrkit.role" (list . "own-signers" "") }}
  {{- range $verbs, $signers := $byVerbs }}
  {{- include "csrkit.onSigners" (list $verbs $signers) }}
  {{- end }}
{{- if $jobs.withCa }}
  # A CA signs only while its signer's published bundle verifies it.
  - apiGroups: [certificates.k8s.io]
    resources: [clustertrustbundles]
    verbs: [list, watch]
---
{{ include "csrkit.role" (list . "bundle-reading" "kube-public") }}
  # On a cluster without ClusterTrustBundles, each signer's bundle is a ConfigMap here.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
{{- end }}
{{- end }}
