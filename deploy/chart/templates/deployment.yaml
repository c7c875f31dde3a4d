{{- include "csrkit.checks" . -}}
{{- $volumes := include "csrkit.volumes" . | fromYamlArray -}}
{{- $mounts := list -}}
{{- /* No mount has a subPath, since such a mount would never see a new CA. */ -}}
{{- range $volumes -}}
  {{- $mounts = append $mounts (dict "name" .name "mountPath" (print "/etc/csrkit/" .name) "readOnly" true) -}}
{{- end -}}
{{- $needsTmp := .Values.outsideKeys.enabled -}}
{{- range .Values.extraVolumeMounts -}}
  {{- if eq (clean .mountPath) "/tmp" }}{{ $needsTmp = false }}{{ end -}}
{{- end -}}
{{- if $needsTmp -}}
  {{- /* In memory, a full folder fails a write. On disk, it would get the pod evicted. */ -}}
  {{- $volumes = append $volumes (dict "name" "csrkit-tmp" "emptyDir" (dict "medium" "Memory" "sizeLimit" "16Mi")) -}}
  {{- $mounts = append $mounts (dict "name" "csrkit-tmp" "mountPath" "/tmp") -}}
{{- end -}}
{{- $image := .Values.image -}}
{{- $version := ternary (print ":" ($image.tag | default .Chart.AppVersion)) (print "@" $image.digest) (empty $image.digest) -}}
apiVersion: apps/v1
kind: Deployment
{{ include "csrkit.metadata" (list . dict) }}
spec:
  replicas: {{ int .Values.replicas }}
  selector:
    matchLabels:
      {{- include "csrkit.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "csrkit.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "csrkit.name" . }}
      {{- with .Values.priorityClassName | default (ternary "system-cluster-critical" "" (eq .Release.Namespace "kube-system")) }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with $image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field := list "nodeSelector" "affinity" "tolerations" }}
      {{- with get $.Values $field }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "csrkit.labels" . | nindent 14 }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: controller
          image: {{ print $image.repository $version | quote }}
          imagePullPolicy: {{ quote $image.pullPolicy }}
          args:
            {{- include "csrkit.args" . | trim | nindent 12 }}
          {{- with include "csrkit.env" . | trim }}
          env:
            {{- nindent 12 . }}
          {{- end }}
          ports:
            - name: metrics
              containerPort: {{ int .Values.metrics.port }}
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          {{- with concat $mounts (.Values.extraVolumeMounts | default list) }}
          volumeMounts:
            {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with concat $volumes (.Values.extraVolumes | default list) }}
      volumes:
        {{- toYaml . | nindent 8 }}
      {{- end }}
