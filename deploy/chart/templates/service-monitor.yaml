{{- if .Values.metrics.serviceMonitor.enabled -}}
apiVersion: v1
kind: Service
{{ include "csrkit.metadata" (list . dict) }}
spec:
  clusterIP: None
  # A replica that is not ready has the most to tell.
  publishNotReadyAddresses: true
  selector:
    {{- include "csrkit.labels" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ int .Values.metrics.port }}
      targetPort: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "csrkit.metadata" (list . .Values.metrics.serviceMonitor.labels) }}
spec:
  selector:
    matchLabels:
      {{- include "csrkit.labels" . | nindent 6 }}
  endpoints:
    - port: metrics
      path: /metrics
      interval: {{ quote .Values.metrics.serviceMonitor.interval }}
{{- end }}
