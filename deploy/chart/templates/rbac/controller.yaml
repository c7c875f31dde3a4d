{{- $jobs := include "csrkit.jobs" . | fromJson -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "csrkit.name" . }}
  namespace: {{ quote .Release.Namespace }}
  {{- with .Values.serviceAccountAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
---
{{- /* Of two releases with one Lease, one would never work. This name has Helm refuse the second. */}}
{{ include "csrkit.role" (list . "leader-election" .Release.Namespace (trimSuffix "-controller" .Values.leaseName)) }}
  # RBAC cannot limit create to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ quote .Values.leaseName }}]
    verbs: [get, update]
{{- if $jobs.readsRequests }}
---
{{ include "csrkit.role" (list . "events" "default") }}
  # Events about objects that have no namespace go to "default".
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
{{ include "csrkit.role" (list . "controller" "") }}
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [list, watch]
  {{- $approves := or $jobs.approves (include "csrkit.approvedSigners" . | fromJsonArray) }}
  {{- if or $jobs.signs $approves }}
  - apiGroups: [certificates.k8s.io]
    resources:
      {{- if $jobs.signs }}
      - certificatesigningrequests/status
      {{- end }}
      {{- if $approves }}
      - certificatesigningrequests/approval
      {{- end }}
    verbs: [update]
  {{- end }}
  {{- include "csrkit.onSigners" (list "sign" $jobs.builtin) }}
  {{- if $jobs.approvesClients }}
  {{- include "csrkit.onSigners" (list "approve" (list "kubernetes.io/kube-apiserver-client-kubelet")) }}
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  {{- end }}
{{- end }}
