{{- if .Values.trust.enabled -}}
{{ include "csrkit.role" (list . "trust-publishing" "") }}
  {{- include "csrkit.onSigners" (list "attest" (include "csrkit.jobs" . | fromJson).withCa) }}
  - apiGroups: [certificates.k8s.io]
    resources: [clustertrustbundles]
    verbs: [list, watch, create, patch]
  # RBAC cannot limit these to the objects that have the label.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [list, watch, patch]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list, watch, patch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch, patch]
  # An Event tells an object's owner why it does not get the CAs.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
{{ include "csrkit.role" (list . "bundle-publishing" "kube-public") }}
  # On a cluster without ClusterTrustBundles, each signer's bundle is a ConfigMap here.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
{{- end }}
