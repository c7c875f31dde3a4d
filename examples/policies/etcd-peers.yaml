# Peer certificates for etcd members that run with --peer-cert-allowed-cn=etcd-member.
# Only the group etcd-members is approved without a person.
version: 1
signers:
  - name: example.com/etcd-peer
    maxDuration: 30d
    usages:
      required: [server auth, client auth]
      optional: [digital signature, key encipherment]
    commonNames: [etcd-member]
    dnsNames: [localhost, "*.etcd.example.com"]
    ipAddresses: [10.0.0.0/8, 127.0.0.1]
    keys: [p256, p384, rsa2048]
    approve:
      groups: [etcd-members]
