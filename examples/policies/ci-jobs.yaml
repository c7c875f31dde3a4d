# Short-lived identities for CI jobs. The caller verifies a job's token, and passes on its claims.
version: 1
signers:
  - name: example.com/ci
    maxDuration: 1h
    usages:
      required: [client auth]
      optional: [digital signature]
    commonNames: [""]
    uris: ["spiffe://example.com/ci/{claims.project}/{claims.job}"]
