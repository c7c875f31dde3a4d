# For `promtool test rules`. The rules are those of the release csrkit in the namespace pki. Time starts at 0.
rule_files: [rules.json]
tests:
  - name: A change of leader is no alarm, and another release's leader is no help
    interval: 1m
    input_series:
      - series: 'csrkit_leader{namespace="pki", job="csrkit-controller", instance="a"}'
        values: 1x4 0x40
      - series: 'csrkit_leader{namespace="pki", job="csrkit-controller", instance="b"}'
        values: 0x6 1x7 0x30
      - series: 'csrkit_leader{namespace="other", job="csrkit-controller", instance="c"}'
        values: 1x45
    alert_rule_test:
      - {alertname: CsrkitNoLeader, eval_time: 6m, exp_alerts: []}
      - {alertname: CsrkitNoLeader, eval_time: 12m, exp_alerts: []}
      - alertname: CsrkitNoLeader
        eval_time: 21m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: critical}
            exp_annotations:
              summary: No replica of csrkit does the work. Their /readyz and their logs say why.

  - name: A CA has 31 days left, then 29, then 6
    interval: 1m
    input_series:
      - series: 'csrkit_ca_expiry_timestamp_seconds{namespace="pki", job="csrkit-controller", instance="a", signer="example.com/a"}'
        values: 2678400x9 2505600x9 518400x9
      - series: 'csrkit_ca_expiry_timestamp_seconds{namespace="pki", job="csrkit-controller", instance="b", signer="example.com/a"}'
        values: 2678400x9 2505600x9 518400x9
    alert_rule_test:
      - {alertname: CsrkitCaExpiring, eval_time: 9m, exp_alerts: []}
      - alertname: CsrkitCaExpiring
        eval_time: 19m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: warning, signer: example.com/a}
            exp_annotations:
              summary: The CA of example.com/a, or one above it, ends within 30 days. Extend or replace it.
      - alertname: CsrkitCaExpiring
        eval_time: 29m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: warning, signer: example.com/a}
            exp_annotations:
              summary: The CA of example.com/a, or one above it, ends within 30 days. Extend or replace it.
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: critical, signer: example.com/a}
            exp_annotations:
              summary: The CA of example.com/a, or one above it, ends within 7 days. Extend or replace it.

  - name: Only the leader's key counts
    interval: 1m
    input_series:
      - series: 'csrkit_leader{namespace="pki", job="csrkit-controller", instance="a"}'
        values: 1x20
      - series: 'csrkit_leader{namespace="pki", job="csrkit-controller", instance="b"}'
        values: 0x20
      - series: 'csrkit_ca_key_up{namespace="pki", job="csrkit-controller", instance="a", signer="example.com/a"}'
        values: 1x9 0x10
      - series: 'csrkit_ca_key_up{namespace="pki", job="csrkit-controller", instance="b", signer="example.com/a"}'
        values: 0x20
    alert_rule_test:
      - {alertname: CsrkitKeyDown, eval_time: 12m, exp_alerts: []}
      - alertname: CsrkitKeyDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: critical, signer: example.com/a}
            exp_annotations:
              summary: The key of example.com/a does not sign. The leader's log says why.

  - name: Requests wait, and those that wait for a person do not count
    interval: 1m
    input_series:
      - series: 'csrkit_waiting_requests{namespace="pki", job="csrkit-controller", signer="example.com/a", reason="cannot-sign"}'
        values: 0x9 2x40
      - series: 'csrkit_waiting_requests{namespace="pki", job="csrkit-controller", signer="example.com/a", reason="not-approved"}'
        values: 0x9 1x40
      - series: 'csrkit_unapproved_node_requests{namespace="pki", job="csrkit-controller", signer="kubernetes.io/kubelet-serving"}'
        values: 0x9 1x40
      - series: 'csrkit_waiting_requests{namespace="pki", job="csrkit-controller", signer="example.com/b", reason="needs-approval"}'
        values: 5x50
    alert_rule_test:
      - {alertname: CsrkitCannotSign, eval_time: 14m, exp_alerts: []}
      - alertname: CsrkitCannotSign
        eval_time: 15m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: warning, signer: example.com/a}
            exp_annotations:
              summary: Requests for example.com/a cannot be signed. Run csrkit doctor.
      - {alertname: CsrkitNotApproved, eval_time: 39m, exp_alerts: []}
      - alertname: CsrkitNotApproved
        eval_time: 41m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: warning, signer: kubernetes.io/kubelet-serving}
            exp_annotations:
              summary: Nodes' requests for kubernetes.io/kubelet-serving do not meet the rules of approval. Run csrkit doctor.

  - name: Only the lack of pods' requests is an alarm
    interval: 1m
    input_series:
      - series: 'csrkit_api_served{namespace="pki", job="csrkit-controller", kind="ClusterTrustBundle"}'
        values: 0x40
      - series: 'csrkit_api_served{namespace="pki", job="csrkit-controller", kind="PodCertificateRequest"}'
        values: 1x19 0x20
    alert_rule_test:
      - {alertname: CsrkitPodRequestsNotServed, eval_time: 24m, exp_alerts: []}
      - alertname: CsrkitPodRequestsNotServed
        eval_time: 25m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: warning}
            exp_annotations:
              summary: The API server serves no PodCertificateRequests, so no pod gets a certificate.

  - name: An object stays stale
    interval: 1m
    input_series:
      - series: 'csrkit_stale_trust_objects{namespace="pki", job="csrkit-controller", resource="configmaps"}'
        values: 0x9 1x20
      - series: 'csrkit_stale_trust_objects{namespace="pki", job="csrkit-controller", resource="files"}'
        values: 0x30
    alert_rule_test:
      - {alertname: CsrkitTrustStale, eval_time: 14m, exp_alerts: []}
      - alertname: CsrkitTrustStale
        eval_time: 15m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: warning, resource: configmaps}
            exp_annotations:
              summary: The CAs cannot be published for some configmaps. The leader's log names them.

  - name: The alarm ca-not-published lasts for one signer, and passes for another
    interval: 1m
    input_series:
      - series: 'csrkit_alarm{namespace="pki", job="csrkit-controller", signer="example.com/a", reason="ca-not-published"}'
        values: 0x9 1x20
      - series: 'csrkit_alarm{namespace="pki", job="csrkit-controller", signer="example.com/b", reason="ca-not-published"}'
        values: 0x9 1x2 0x17
      - series: 'csrkit_alarm{namespace="pki", job="csrkit-controller", signer="example.com/b", reason="another"}'
        values: 1x30
    alert_rule_test:
      - {alertname: CsrkitCaNotPublished, eval_time: 14m, exp_alerts: []}
      - alertname: CsrkitCaNotPublished
        eval_time: 16m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: critical, signer: example.com/a}
            exp_annotations:
              summary: >-
                Nothing is signed for example.com/a, since its published bundle does not verify its CA.
                Publish a file with both the old CA and the new one. The leader's log has the details.

  - name: The alarm unrelated-ca lasts for one signer, and passes for another
    interval: 1m
    input_series:
      - series: 'csrkit_alarm{namespace="pki", job="csrkit-controller", signer="example.com/a", reason="unrelated-ca"}'
        values: 0x9 1x20
      - series: 'csrkit_alarm{namespace="pki", job="csrkit-controller", signer="example.com/b", reason="unrelated-ca"}'
        values: 0x9 1x2 0x17
      - series: 'csrkit_alarm{namespace="pki", job="csrkit-controller", signer="example.com/b", reason="another"}'
        values: 1x30
    alert_rule_test:
      - {alertname: CsrkitUnrelatedCa, eval_time: 14m, exp_alerts: []}
      - alertname: CsrkitUnrelatedCa
        eval_time: 16m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: critical, signer: example.com/a}
            exp_annotations:
              summary: >-
                The CA file of example.com/a drops the signing CA of its published bundle, and is not published.
                Put that CA back, or delete the bundle with the command in the leader's log.

  - name: The alarm no-root lasts for one signer, and passes for another
    interval: 1m
    input_series:
      - series: 'csrkit_alarm{namespace="pki", job="csrkit-controller", signer="example.com/a", reason="no-root"}'
        values: 0x9 1x20
      - series: 'csrkit_alarm{namespace="pki", job="csrkit-controller", signer="example.com/b", reason="no-root"}'
        values: 0x9 1x2 0x17
      - series: 'csrkit_alarm{namespace="pki", job="csrkit-controller", signer="example.com/b", reason="another"}'
        values: 1x30
    alert_rule_test:
      - {alertname: CsrkitBundleWithoutRoot, eval_time: 14m, exp_alerts: []}
      - alertname: CsrkitBundleWithoutRoot
        eval_time: 16m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: warning, signer: example.com/a}
            exp_annotations:
              summary: >-
                The published bundle of example.com/a has no root, so OpenSSL rejects every peer.
                Append the root's certificate to the CA file.

  - name: The alarm bundle-unreadable lasts for one signer, and passes for another
    interval: 1m
    input_series:
      - series: 'csrkit_alarm{namespace="pki", job="csrkit-controller", signer="example.com/a", reason="bundle-unreadable"}'
        values: 0x9 1x20
      - series: 'csrkit_alarm{namespace="pki", job="csrkit-controller", signer="example.com/b", reason="bundle-unreadable"}'
        values: 0x9 1x2 0x17
      - series: 'csrkit_alarm{namespace="pki", job="csrkit-controller", signer="example.com/b", reason="another"}'
        values: 1x30
    alert_rule_test:
      - {alertname: CsrkitBundleUnreadable, eval_time: 14m, exp_alerts: []}
      - alertname: CsrkitBundleUnreadable
        eval_time: 16m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: warning, signer: example.com/a}
            exp_annotations:
              summary: >-
                The published bundle of example.com/a cannot be read, so its CA cannot be checked against it.
                The leader's log names the missing right or the error.

  - name: The alarm ca-replaced lasts for one signer, and passes for another
    interval: 1m
    input_series:
      - series: 'csrkit_alarm{namespace="pki", job="csrkit-controller", signer="kubernetes.io/kubelet-serving", reason="ca-replaced"}'
        values: 0x9 1x20
      - series: 'csrkit_alarm{namespace="pki", job="csrkit-controller", signer="kubernetes.io/legacy-unknown", reason="ca-replaced"}'
        values: 0x9 1x2 0x17
    alert_rule_test:
      - {alertname: CsrkitCaReplaced, eval_time: 14m, exp_alerts: []}
      - alertname: CsrkitCaReplaced
        eval_time: 16m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: critical, signer: kubernetes.io/kubelet-serving}
            exp_annotations:
              summary: >-
                The cluster has replaced the CA of kubernetes.io/kubelet-serving, so its certificates will lock nodes out.
                Put the cluster's current CA into the Secret that builtinSigners.ca names.

  - name: The leader stops being ready
    interval: 1m
    input_series:
      - series: 'csrkit_leader{namespace="pki", job="csrkit-controller", instance="a"}'
        values: 1x20
      - series: 'csrkit_ready{namespace="pki", job="csrkit-controller", instance="a"}'
        values: 1x9 0x10
      - series: 'csrkit_ready{namespace="pki", job="csrkit-controller", instance="b"}'
        values: 1x9 0x2 1x7
    alert_rule_test:
      - {alertname: CsrkitNotReady, eval_time: 14m, exp_alerts: []}
      - alertname: CsrkitNotReady
        eval_time: 15m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: warning, instance: a}
            exp_annotations:
              summary: The replica a of csrkit is down or not ready. Its log or its /readyz says why.
      - {alertname: CsrkitNoLeader, eval_time: 14m, exp_alerts: []}
      - alertname: CsrkitNoLeader
        eval_time: 15m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: critical}
            exp_annotations:
              summary: No replica of csrkit does the work. Their /readyz and their logs say why.

  - name: A policy stays bad, and a CA is only half written for a moment
    interval: 1m
    input_series:
      - series: 'csrkit_reload_failed{namespace="pki", job="csrkit-controller", file="policy"}'
        values: 0x9 1x10
      - series: 'csrkit_reload_failed{namespace="pki", job="csrkit-controller", file="ca"}'
        values: 0x9 1 0x9
    alert_rule_test:
      - {alertname: CsrkitReloadFailed, eval_time: 14m, exp_alerts: []}
      - alertname: CsrkitReloadFailed
        eval_time: 15m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: critical, file: policy}
            exp_annotations:
              summary: csrkit could not restart with its policy file as that is now. Fix the file before a pod is replaced. The log has the error.

  - name: One clock is slow
    interval: 1m
    input_series:
      - series: 'csrkit_clock_skew_seconds{namespace="pki", job="csrkit-controller", instance="a"}'
        values: 0x9 -31x10
      - series: 'csrkit_clock_skew_seconds{namespace="pki", job="csrkit-controller", instance="b"}'
        values: 30x20
    alert_rule_test:
      - {alertname: CsrkitClockSkew, eval_time: 14m, exp_alerts: []}
      - alertname: CsrkitClockSkew
        eval_time: 15m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: warning, instance: a}
            exp_annotations:
              summary: The clocks of a and the API server differ by over 30 seconds. Synchronise them.

  - name: An allowed request waits, and an old one is signed soon after its approval
    interval: 1m
    input_series:
      - series: 'csrkit_oldest_allowed_wait_seconds{namespace="pki", job="csrkit-controller", signer="example.com/a"}'
        values: 1+60x10
      - series: 'csrkit_oldest_allowed_wait_seconds{namespace="pki", job="csrkit-controller", signer="example.com/b"}'
        values: 0x3 9000 0x6
    alert_rule_test:
      - {alertname: CsrkitRequestsWaiting, eval_time: 4m, exp_alerts: []}
      - alertname: CsrkitRequestsWaiting
        eval_time: 5m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: critical, signer: example.com/a}
            exp_annotations:
              summary: An allowed request for example.com/a has waited for five minutes. Run csrkit doctor.

  - name: Three namespaces are refused, and two are no alarm
    interval: 1m
    input_series:
      - series: 'csrkit_refused_requesters{namespace="pki", job="csrkit-controller", signer="example.com/a"}'
        values: 2x9 3x10
      - series: 'csrkit_refused_requesters{namespace="pki", job="csrkit-controller", signer="example.com/b"}'
        values: 2x20
    alert_rule_test:
      - {alertname: CsrkitManyRefused, eval_time: 14m, exp_alerts: []}
      - alertname: CsrkitManyRefused
        eval_time: 15m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: warning, signer: example.com/a}
            exp_annotations:
              summary: example.com/a refuses the requests of several namespaces or users. Check its policy with csrkit doctor.

  - name: One signer only denies, another also issues, a third denied once, and a fourth seldom does
    interval: 1m
    input_series:
      - series: 'csrkit_requests_total{namespace="pki", job="csrkit-controller", signer="example.com/a", outcome="denied"}'
        values: 0+1x30
      - series: 'csrkit_requests_total{namespace="pki", job="csrkit-controller", signer="example.com/a", outcome="issued"}'
        values: 0x30
      - series: 'csrkit_requests_total{namespace="pki", job="csrkit-controller", signer="example.com/b", outcome="denied"}'
        values: 0+1x30
      - series: 'csrkit_requests_total{namespace="pki", job="csrkit-controller", signer="example.com/b", outcome="issued"}'
        values: 0 1x29
      - series: 'csrkit_requests_total{namespace="pki", job="csrkit-controller", signer="example.com/c", outcome="denied"}'
        values: 0 50x29
      - series: 'csrkit_requests_total{namespace="pki", job="csrkit-controller", signer="example.com/d", outcome="denied"}'
        values: 0+0.2x30
    alert_rule_test:
      - {alertname: CsrkitOnlyDenials, eval_time: 15m, exp_alerts: []}
      - alertname: CsrkitOnlyDenials
        eval_time: 25m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: warning, signer: example.com/a}
            exp_annotations:
              summary: example.com/a keeps denying requests, and has issued nothing for a day. Run csrkit doctor.

  - name: ConfigMaps are stale in two namespaces, and then in three
    interval: 1m
    input_series:
      - series: 'csrkit_stale_tenant_namespaces{namespace="pki", job="csrkit-controller"}'
        values: 2x9 3x10
    alert_rule_test:
      - {alertname: CsrkitManyTrustStale, eval_time: 14m, exp_alerts: []}
      - alertname: CsrkitManyTrustStale
        eval_time: 15m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: warning}
            exp_annotations:
              summary: ConfigMaps in several namespaces lack the CAs, perhaps because of admission. Their Events say why.

  - name: A new pod keeps crashing, as it does on a bad policy
    interval: 1m
    input_series:
      - series: 'up{namespace="pki", job="csrkit-controller", instance="old"}'
        values: 1x10
      - series: 'up{namespace="pki", job="csrkit-controller", instance="new"}'
        values: 0x10
    alert_rule_test:
      - alertname: CsrkitNotReady
        eval_time: 5m
        exp_alerts:
          - exp_labels: {namespace: pki, job: csrkit-controller, severity: warning, instance: new}
            exp_annotations:
              summary: The replica new of csrkit is down or not ready. Its log or its /readyz says why.
