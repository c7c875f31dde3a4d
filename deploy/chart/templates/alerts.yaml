{{- $alerts := .Values.metrics.alerts -}}
{{- if $alerts.enabled -}}
{{- /* The Prometheus Operator names the job after the Service. */ -}}
{{- $ours := printf "namespace=%q, job=%q" .Release.Namespace (include "csrkit.name" .) -}}
{{- $signer := "{{ $labels.signer }}" -}}
{{- $many := int ($alerts.manyTenants | default 3) -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "csrkit.metadata" (list . $alerts.labels) }}
spec:
  groups:
    - name: csrkit
      rules:
        - alert: CsrkitNoLeader
          expr: absent(csrkit_leader{ {{- $ours -}} } == 1 unless on (instance) csrkit_ready{ {{- $ours -}} } == 0)
          for: 5m
          labels: {severity: critical, namespace: {{ quote .Release.Namespace }}, job: {{ include "csrkit.name" . }}}
          annotations:
            summary: No replica of csrkit does the work. Their /readyz and their logs say why.
        - alert: CsrkitNotReady
          expr: max by (namespace, job, instance) (csrkit_ready{ {{- $ours -}} } == 0 or up{ {{- $ours -}} } == 0)
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The replica {{ "{{ $labels.instance }}" }} of csrkit is down or not ready. Its log or its /readyz says why.
        - alert: CsrkitReloadFailed
          expr: max by (namespace, job, file) (csrkit_reload_failed{ {{- $ours -}} }) == 1
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: >-
              csrkit could not restart with its {{ "{{ $labels.file }}" }} file as that is now.
              Fix the file before a pod is replaced. The log has the error.
        - alert: CsrkitClockSkew
          expr: max by (namespace, job, instance) (abs(csrkit_clock_skew_seconds{ {{- $ours -}} })) > 30
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The clocks of {{ "{{ $labels.instance }}" }} and the API server differ by over 30 seconds. Synchronise them.
        {{- range $severity, $days := dict "warning" $alerts.caWarningDays "critical" $alerts.caCriticalDays }}
        - alert: CsrkitCaExpiring
          expr: min by (namespace, job, signer) (csrkit_ca_expiry_timestamp_seconds{ {{- $ours -}} }) - time() < {{ int $days }} * 86400
          for: 5m
          labels: {severity: {{ $severity }}}
          annotations:
            summary: The CA of {{ $signer }}, or one above it, ends within {{ int $days }} days. Extend or replace it.
        {{- end }}
        # A replica that stands by does not use its key, so it would not see an outage end.
        - alert: CsrkitKeyDown
          expr: >-
            max by (namespace, job, signer)
            (csrkit_ca_key_up{ {{- $ours -}} } == 0 and on (instance) csrkit_leader{ {{- $ours -}} } == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: The key of {{ $signer }} does not sign. The leader's log says why.
        # A request whose certificate is too large to store also waits as cannot-sign, but is its requester's fault.
        - alert: CsrkitCannotSign
          expr: >-
            sum by (namespace, job, signer) (csrkit_waiting_requests{ {{- $ours }}, reason=~"cannot-sign|cannot-approve"}) > 0
            unless max by (namespace, job, signer) (csrkit_oldest_allowed_wait_seconds{ {{- $ours -}} }) == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: Requests for {{ $signer }} cannot be signed. Run csrkit doctor.
        - alert: CsrkitRequestsWaiting
          expr: max by (namespace, job, signer) (csrkit_oldest_allowed_wait_seconds{ {{- $ours -}} }) > 240
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: An allowed request for {{ $signer }} has waited for five minutes. Run csrkit doctor.
        # One careless tenant causes refusals too, so these two look for what only a wrong policy or a wider fault causes.
        - alert: CsrkitManyRefused
          expr: >-
            max by (namespace, job, signer) (csrkit_refused_requesters{ {{- $ours -}} })
            >= {{ $many }}
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: '{{ $signer }} refuses the requests of several namespaces or users. Check its policy with csrkit doctor.'
        - alert: CsrkitOnlyDenials
          expr: >-
            sum by (namespace, job, signer) (increase(csrkit_requests_total{ {{- $ours }}, outcome=~"denied|failed"}[10m])) > 9
            unless sum by (namespace, job, signer) (increase(csrkit_requests_total{ {{- $ours }}, outcome="issued"}[1d])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: '{{ $signer }} keeps denying requests, and has issued nothing for a day. Run csrkit doctor.'
        - alert: CsrkitNotApproved
          expr: sum by (namespace, job, signer) (csrkit_unapproved_node_requests{ {{- $ours -}} }) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Nodes' requests for {{ $signer }} do not meet the rules of approval. Run csrkit doctor.
        # Trust is also published without ClusterTrustBundles, so their lack is no alarm.
        - alert: CsrkitPodRequestsNotServed
          expr: max by (namespace, job) (csrkit_api_served{ {{- $ours }}, kind="PodCertificateRequest"}) == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The API server serves no PodCertificateRequests, so no pod gets a certificate.
        - alert: CsrkitTrustStale
          expr: sum by (namespace, job, resource) (csrkit_stale_trust_objects{ {{- $ours -}} }) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The CAs cannot be published for some {{ "{{ $labels.resource }}" }}. The leader's log names them.
        - alert: CsrkitManyTrustStale
          expr: max by (namespace, job) (csrkit_stale_tenant_namespaces{ {{- $ours -}} }) >= {{ $many }}
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: ConfigMaps in several namespaces lack the CAs, perhaps because of admission. Their Events say why.
        - alert: CsrkitCaReplaced
          expr: max by (namespace, job, signer) (csrkit_alarm{ {{- $ours }}, reason="ca-replaced"}) == 1
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: >-
              The cluster has replaced the CA of {{ $signer }}, so its certificates will lock nodes out.
              Put the cluster's current CA into the Secret that builtinSigners.ca names.
        - alert: CsrkitCaNotPublished
          expr: max by (namespace, job, signer) (csrkit_alarm{ {{- $ours }}, reason="ca-not-published"}) == 1
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: >-
              Nothing is signed for {{ $signer }}, since its published bundle does not verify its CA.
              Publish a file with both the old CA and the new one. The leader's log has the details.
        - alert: CsrkitUnrelatedCa
          expr: max by (namespace, job, signer) (csrkit_alarm{ {{- $ours }}, reason="unrelated-ca"}) == 1
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: >-
              The CA file of {{ $signer }} drops the signing CA of its published bundle, and is not published.
              Put that CA back, or delete the bundle with the command in the leader's log.
        - alert: CsrkitBundleWithoutRoot
          expr: max by (namespace, job, signer) (csrkit_alarm{ {{- $ours }}, reason="no-root"}) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: >-
              The published bundle of {{ $signer }} has no root, so OpenSSL rejects every peer.
              Append the root's certificate to the CA file.
        - alert: CsrkitBundleUnreadable
          expr: max by (namespace, job, signer) (csrkit_alarm{ {{- $ours }}, reason="bundle-unreadable"}) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: >-
              The published bundle of {{ $signer }} cannot be read, so its CA cannot be checked against it.
              The leader's log names the missing right or the error.
{{- end }}
