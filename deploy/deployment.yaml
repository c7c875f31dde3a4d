# @generated from deploy/chart by `make kustomize`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: csrkit-controller
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: csrkit-controller
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: csrkit-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: csrkit-controller
    spec:
      serviceAccountName: csrkit-controller
      priorityClassName: "system-cluster-critical"
      tolerations:
        - effect: NoSchedule
          key: node-role.kubernetes.io/control-plane
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: csrkit-controller
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: controller
          image: "csrkit:0.3.0"
          imagePullPolicy: "IfNotPresent"
          args:
            - "controller"
            - "--metrics-address=:8080"
            - "--cluster-signing-kubelet-serving-cert-file=/etc/csrkit/ca/tls.crt"
            - "--cluster-signing-kubelet-serving-key-file=/etc/csrkit/ca/tls.key"
            - "--cluster-signing-kubelet-client-cert-file=/etc/csrkit/ca/tls.crt"
            - "--cluster-signing-kubelet-client-key-file=/etc/csrkit/ca/tls.key"
            - "--cluster-signing-kube-apiserver-client-cert-file=/etc/csrkit/ca/tls.crt"
            - "--cluster-signing-kube-apiserver-client-key-file=/etc/csrkit/ca/tls.key"
          ports:
            - name: metrics
              containerPort: 8080
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 10m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - mountPath: /etc/csrkit/ca
              name: ca
              readOnly: true
      volumes:
        - name: ca
          secret:
            defaultMode: 288
            secretName: csrkit-ca
