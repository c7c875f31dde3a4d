{{/* What the values ask for, as JSON. The flags and the rights both follow from it, so they cannot disagree. */}}
{{- define "csrkit.jobs" -}}
{{- $builtin := .Values.builtinSigners -}}
{{- $own := .Values.ownSigners -}}
{{- $fullNames := dict
  "kubelet-serving" "kubernetes.io/kubelet-serving"
  "kubelet-client" "kubernetes.io/kube-apiserver-client-kubelet"
  "kube-apiserver-client" "kubernetes.io/kube-apiserver-client"
  "legacy-unknown" "kubernetes.io/legacy-unknown" -}}
{{- $builtinNames := list -}}
{{- $cas := list -}}
{{- if $builtin.enabled -}}
  {{- range $builtin.signers -}}
    {{- $builtinNames = append $builtinNames (get $fullNames .) -}}
  {{- end -}}
  {{- $cas = append $cas (merge (dict "volume" "ca" "signs" true) $builtin.ca) -}}
{{- end -}}

{{- $usesPolicy := or $own.enabled .Values.trust.enabled -}}
{{- $defined := list -}}
{{- $withCa := list -}}
{{- $approved := list -}}
{{- $forPods := list -}}
{{- if $usesPolicy -}}
  {{- $policy := fromYaml $own.policy -}}
  {{- if not (and (kindIs "slice" $policy.signers) $policy.signers) -}}
    {{- fail (print "ownSigners.policy must be a policy file's text, with at least one signer: use --set-file. " (get $policy "Error")) -}}
  {{- end -}}
  {{- range $policy.signers -}}
    {{- $name := get . "name" | toString -}}
    {{- if or (hasPrefix "kubernetes.io/" $name) (not (regexMatch "^[^*/]+/[^*]+$" $name)) -}}
      {{- fail (printf "ownSigners.policy: %q cannot be a custom signer's name" $name) -}}
    {{- end -}}
    {{- $defined = append $defined $name -}}
    {{- if and $own.enabled (or (.approve).users (.approve).groups) }}{{ $approved = append $approved $name }}{{ end -}}
    {{- if and $own.enabled .pods }}{{ $forPods = append $forPods $name }}{{ end -}}
  {{- end -}}
  {{- range $short, $ca := $own.cas -}}
    {{- $withCa = append $withCa $ca.signer -}}
    {{- $cas = append $cas (merge (dict "volume" (print $short "-ca") "signs" $own.enabled) $ca) -}}
  {{- end -}}
{{- end -}}

{{- range $cas -}}
  {{- $folder := print "/etc/csrkit/" .volume -}}
  {{- $_ := set . "certificateFlag" (print $folder (ternary "/tls.crt" "/ca.crt" (empty .configMapName))) -}}
  {{- $_ := set . "keyFlag" (.key | default (print $folder "/tls.key")) -}}
{{- end -}}

{{- $approvesClients := and $builtin.enabled $builtin.approveClients (has "kubelet-client" $builtin.signers) -}}
{{- $signs := or $builtin.enabled (and $own.enabled (not (empty $withCa))) -}}
{{- $approves := or $approvesClients .Values.servingApproval.enabled (not (empty $approved)) -}}
{{- dict
  "cas" $cas "builtin" (sortAlpha $builtinNames) "usesPolicy" $usesPolicy
  "defined" $defined "withCa" $withCa "approved" $approved "forPods" $forPods
  "signs" $signs "approves" $approves "approvesClients" $approvesClients
  "readsRequests" (or $signs $approves .Values.cleaner.enabled)
  | toJson -}}
{{- end -}}
