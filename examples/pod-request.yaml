# What a kubelet asks for a pod, with the Pod and its Service beside it.
apiVersion: certificates.k8s.io/v1
kind: PodCertificateRequest
metadata: {namespace: shop, name: req-x7k2p}
spec:
  signerName: example.com/workload
  podName: web-0
  podUID: 0b6f2c1e-5d0a-4c57-9a43-7f1d2e8b6a10
  serviceAccountName: web
  serviceAccountUID: 4e1a9d72-83b6-4f0c-b5e2-c09a7d31f864
  nodeName: worker-1
  nodeUID: 9c3d5b80-27ef-4a61-8d94-e6b1f0a2c735
  maxExpirationSeconds: 86400
  stubPKCS10Request: MIG6MGICAQAwADBZMBMGByqGSM49AgEGCCqGSM49AwEHA0IABBYUx+Dl6k6m1rQgpbgH/Vyu9vObRvkY+oeLOFaW4/iBeBRQV1FnUX7ofWGcr6mwuspKl017/dLmHUoUM2zrxZmgADAKBggqhkjOPQQDAgNIADBFAiEArHgN6lIrG8RMbx2cX+ClLuGoPg+qdLZ1OkwXklSUaCQCIEOdffZcoZGPZDZozlSd4BN+Rm/djwtTAmD6gIPHv2/P
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: web-0
  uid: 0b6f2c1e-5d0a-4c57-9a43-7f1d2e8b6a10
  labels: {app: web}
spec:
  serviceAccountName: web
  nodeName: worker-1
  containers:
    - name: web
      image: example.com/web
      volumeMounts: [{name: identity, mountPath: /run/identity}]
  volumes:
    - name: identity
      projected:
        sources:
          - podCertificate:
              signerName: example.com/workload
              keyType: ECDSAP256
              credentialBundlePath: credential-bundle.pem
---
apiVersion: v1
kind: Service
metadata: {namespace: shop, name: web}
spec:
  selector: {app: web}
  ports: [{port: 443}]
