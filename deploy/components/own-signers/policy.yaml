# Serving certificates for webhooks. Each namespace gets its own service names, and no other's.
version: 1
signers:
  - name: example.com/webhook
    maxDuration: 30d
    usages:
      required: [server auth]
      optional: [digital signature, key encipherment]
    commonNames: ["", "*.{namespace}.svc"]
    dnsNames: ["*.{namespace}.svc", "*.{namespace}.svc.cluster.local"]
    approve:
      groups: ["system:serviceaccounts"]
