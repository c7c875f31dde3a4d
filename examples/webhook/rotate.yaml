# Keeps the Secret hook-tls for the Service hook. The image is that of deploy/Dockerfile.
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: shop, name: hook}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: csrkit-requester}
rules:
  - {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests], verbs: [create, get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: hook-requester}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: csrkit-requester}
subjects: [{kind: ServiceAccount, namespace: shop, name: hook}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: shop, name: hook-tls}
rules:
  # RBAC cannot limit create to a name.
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [hook-tls], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: shop, name: hook-tls}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hook-tls}
subjects: [{kind: ServiceAccount, namespace: shop, name: hook}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: shop
  name: hook-ca
  labels: {csrkit/inject-trust: "true"}
  annotations: {csrkit/signer: example.com/webhook}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: hook-tls}
spec:
  selector:
    matchLabels: {app: hook-tls}
  template:
    metadata:
      labels: {app: hook-tls}
    spec:
      serviceAccountName: hook
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: rotate
          image: csrkit
          args:
            - rotate
            - --signer=example.com/webhook
            - --usage=server auth
            - --usage=digital signature
            - --dns=hook.shop.svc
            - --secret=shop/hook-tls
            - --certificate-authority=/etc/csrkit/ca/ca.crt
            - --metrics-address=:8080
          readinessProbe:
            httpGet: {path: /readyz, port: 8080}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: ca, mountPath: /etc/csrkit/ca, readOnly: true}]
      volumes:
        - {name: ca, configMap: {name: hook-ca}}
