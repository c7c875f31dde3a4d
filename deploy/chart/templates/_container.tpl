{{/* The kubelet would expand $(NAME) in an argument or a variable. */}}
{{- define "csrkit.literal" -}}
{{ . | replace "$" "$$" | quote }}
{{- end -}}

{{- define "csrkit.args" -}}
{{- $jobs := include "csrkit.jobs" . | fromJson -}}
{{- $args := list "controller" (printf "--metrics-address=:%d" (int .Values.metrics.port)) -}}
{{- if $jobs.usesPolicy }}{{ $args = append $args "--policy=/etc/csrkit/policy/policy.yaml" }}{{ end -}}
{{- range $ca := $jobs.cas -}}
  {{- if $ca.signer -}}
    {{- $args = append $args (printf "--signer-ca=%s=%s,%s" $ca.signer $ca.certificateFlag $ca.keyFlag) -}}
  {{- else -}}
    {{- range $.Values.builtinSigners.signers -}}
      {{- $args = append $args (printf "--cluster-signing-%s-cert-file=%s" . $ca.certificateFlag) -}}
      {{- $args = append $args (printf "--cluster-signing-%s-key-file=%s" . $ca.keyFlag) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- with .Values.servingApproval -}}
  {{- if .enabled -}}
    {{- range .ipRanges }}{{ $args = append $args (print "--node-ip-range=" .) }}{{ end -}}
    {{- range .ipExcludes }}{{ $args = append $args (print "--node-ip-exclude=" .) }}{{ end -}}
    {{- range .dnsNames }}{{ $args = append $args (print "--node-dns-name=" .) }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- $controllers := list
  (ternary "csrsigning" "" $jobs.signs)
  (ternary "csrapproving" "" $jobs.approves)
  (ternary "csrcleaner" "" .Values.cleaner.enabled)
  (ternary "trustpublishing" "" .Values.trust.enabled)
  | compact | join "," -}}
{{- if ne $controllers "csrsigning,csrapproving" }}{{ $args = append $args (print "--controllers=" $controllers) }}{{ end -}}
{{- with .Values.signingDuration }}{{ $args = append $args (print "--cluster-signing-duration=" .) }}{{ end -}}
{{- if and .Values.outsideKeys.enabled .Values.outsideKeys.maxPrograms -}}
  {{- $args = append $args (printf "--max-signing-programs=%d" (int .Values.outsideKeys.maxPrograms)) -}}
{{- end -}}
{{- if .Values.chain }}{{ $args = append $args "--chain" }}{{ end -}}
{{- if ne .Values.leaseName "csrkit-controller" -}}
  {{- $args = append $args (print "--leader-elect-resource-name=" .Values.leaseName) -}}
{{- end -}}
{{- range $args }}
- {{ include "csrkit.literal" . }}
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end -}}

{{- define "csrkit.env" -}}
{{- if .Values.outsideKeys.enabled -}}
{{- $vault := .Values.outsideKeys.vault -}}
{{- $ca := ternary "" "/etc/csrkit/vault/ca.crt" (empty $vault.caConfigMapName) -}}
{{- range $name, $value := dict "VAULT_ADDR" $vault.address "VAULT_NAMESPACE" $vault.namespace "VAULT_CACERT" $ca "VAULT_TLS_SERVER_NAME" $vault.tlsServerName }}
{{- if $value }}
- name: {{ $name }}
  value: {{ include "csrkit.literal" $value }}
{{- end }}
{{- end }}
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{/* Each is mounted at /etc/csrkit/NAME. */}}
{{- define "csrkit.volumes" -}}
{{- $jobs := include "csrkit.jobs" . | fromJson -}}
{{- if $jobs.usesPolicy }}
- name: policy
  configMap:
    name: {{ include "csrkit.policyName" . }}
{{- end }}
{{- range $jobs.cas }}
- name: {{ quote .volume }}
  {{- if .configMapName }}
  configMap:
    name: {{ quote .configMapName }}
  {{- else }}
  secret:
    secretName: {{ quote .secretName }}
    defaultMode: 0440
    {{- if or .key (not .signs) }}
    items: [{key: tls.crt, path: tls.crt}]
    {{- end }}
  {{- end }}
{{- end }}
{{- if and .Values.outsideKeys.enabled .Values.outsideKeys.vault.caConfigMapName }}
- name: vault
  configMap:
    name: {{ quote .Values.outsideKeys.vault.caConfigMapName }}
{{- end }}
{{- end -}}
