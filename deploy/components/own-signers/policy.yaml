# @generated from deploy/chart by `make kustomize`.
# Serving certificates for webhooks. Each account gets the Service of its own name and namespace, and no other.
version: 1
signers:
  - name: example.com/webhook
    maxDuration: 30d
    usages:
      required: [server auth]
      optional: [digital signature, key encipherment]
    commonNames: ["", "{serviceAccount}.{namespace}.svc"]
    dnsNames: ["{serviceAccount}.{namespace}.svc", "{serviceAccount}.{namespace}.svc.cluster.local"]
    approve:
      groups: ["system:serviceaccounts"]
