# An identity for every pod of the namespace shop: a SPIFFE ID, and the names of its Services.
version: 1
signers:
  - name: example.com/workload
    maxDuration: 24h
    usages:
      required: [server auth, client auth]
      optional: [digital signature]
    pods:
      serviceAccounts: ["shop:*"]
      uris: ["spiffe://example.com/ns/{namespace}/sa/{serviceAccount}"]
      dnsNames:
        - "{service}.{namespace}.svc"
        - "{service}.{namespace}.svc.cluster.local"
        - "{hostname}.{subdomain}.{namespace}.svc"
        - "{hostname}.{subdomain}.{namespace}.svc.cluster.local"
      commonName: "{pod}"
