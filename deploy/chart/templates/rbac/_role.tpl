{{/*
A role's binding to the controller, and then the role up to its rules. Takes the root, the end of the name, and the
namespace, which is empty for the whole cluster. A fourth item replaces the start of the name.
*/}}
{{- define "csrkit.role" -}}
{{- $root := index . 0 -}}
{{- $name := printf "%s-%s" (slice . 3 | first | default (include "csrkit.prefix" $root)) (index . 1) | quote -}}
{{- $namespace := index . 2 -}}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "csrkit.name" $root }}
    namespace: {{ quote $root.Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
rules:
{{- end -}}

{{/* Takes verbs and signers. With no signer there is no rule, since RBAC would read that as every signer. */}}
{{- define "csrkit.onSigners" -}}
{{- if last . }}
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames:
      {{- range last . }}
      - {{ quote . }}
      {{- end }}
    verbs: [{{ first . }}]
{{- end }}
{{- end -}}
