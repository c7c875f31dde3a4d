{{/* Refuses values that fit the schema, but would give a pod that fails or that leaves its job undone. */}}
{{- define "csrkit.checks" -}}
{{- $jobs := include "csrkit.jobs" . | fromJson -}}
{{- $values := .Values -}}

{{- if not (or $jobs.readsRequests $values.trust.enabled) -}}
  {{- fail "there is nothing to do: enable builtinSigners, cleaner, servingApproval, trust, or ownSigners with its CAs" -}}
{{- end -}}
{{- if and $values.servingApproval.enabled (not $values.servingApproval.ipRanges) -}}
  {{- fail "servingApproval needs the nodes' own range in servingApproval.ipRanges" -}}
{{- end -}}
{{- if and $jobs.approves (not $jobs.approvesClients) (has "kubernetes.io/kube-apiserver-client-kubelet" $jobs.builtin) -}}
  {{- fail "a controller that approves anything also approves the kubelet clients that it signs for: turn on builtinSigners.approveClients, or take kubelet-client out of builtinSigners.signers" -}}
{{- end -}}

{{- range $jobs.withCa -}}
  {{- if not (has . $jobs.defined) -}}
    {{- fail (printf "ownSigners.cas names the signer %q, which ownSigners.policy does not define" .) -}}
  {{- end -}}
{{- end -}}
{{- if ne (len $jobs.withCa) (len (uniq $jobs.withCa)) -}}
  {{- fail "ownSigners.cas names a signer twice" -}}
{{- end -}}
{{- range $jobs.defined -}}
  {{- if and $values.ownSigners.enabled (not (has . $jobs.withCa)) (or (has . $jobs.forPods) (not (has . $jobs.approved))) -}}
    {{- fail (printf "the signer %q needs a CA in ownSigners.cas" .) -}}
  {{- end -}}
{{- end -}}
{{- if and $values.trust.enabled (not $jobs.withCa) -}}
  {{- fail "trust needs a CA to publish in ownSigners.cas" -}}
{{- end -}}
{{- if and $values.trust.enabled (not $values.ownSigners.enabled) (or $jobs.signs $jobs.approves) -}}
  {{- fail "a controller that has the policy, and signs or approves, does so for its signers too: enable ownSigners, or give trust a release of its own" -}}
{{- end -}}
{{- if and $values.pods.enabled (not (and $values.ownSigners.enabled $jobs.withCa)) -}}
  {{- fail "pods needs ownSigners.enabled, and a CA in ownSigners.cas" -}}
{{- end -}}
{{- if and $jobs.forPods (not $values.pods.enabled) -}}
  {{- fail (printf "the signer %q issues to pods, which needs pods.enabled" (first $jobs.forPods)) -}}
{{- end -}}

{{- range $jobs.cas -}}
  {{- if not (or .secretName .configMapName) -}}
    {{- fail "each CA needs a secretName or a configMapName" -}}
  {{- else if and .signs .configMapName (not .key) -}}
    {{- fail (printf "the ConfigMap %q holds no key: give that CA a `key`, or use a Secret" .configMapName) -}}
  {{- else if and .signs .key (not $values.outsideKeys.enabled) -}}
    {{- fail "a CA with a `key` needs outsideKeys.enabled" -}}
  {{- else if and .signs (regexMatch "^(hashivault|openbao):" .keyFlag) (not $values.outsideKeys.vault.address) -}}
    {{- fail "a key in Vault needs outsideKeys.vault.address" -}}
  {{- end -}}
{{- end -}}

{{- if and $values.metrics.alerts.enabled (not $values.metrics.serviceMonitor.enabled) -}}
  {{- fail "metrics.alerts needs metrics.serviceMonitor.enabled, since the rules select its job" -}}
{{- end -}}
{{- end -}}
