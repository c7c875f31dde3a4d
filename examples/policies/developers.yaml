# Client certificates that last a working day, each in its requester's own name.
version: 1
signers:
  - name: example.com/developer
    maxDuration: 12h
    usages:
      required: [client auth]
      optional: [digital signature, key encipherment]
    commonNames: ["{username}"]
    organizations: [developers]
    approve:
      # Not the group that is issued, or a certificate could renew itself for ever.
      groups: ["oidc:developers"]
