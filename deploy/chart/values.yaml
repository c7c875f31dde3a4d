# Every job is off until you turn it on, and only a job that is on is granted its rights.
#
# A CA is given by these keys. An intermediate's certificate is followed by those above it, up to the root.
#   secretName     a Secret with tls.crt and tls.key, in the release's namespace
#   configMapName  in its place, a ConfigMap with ca.crt, where no key file is needed
#   key            hashivault://NAME, openbao://NAME, pkcs11:URI or exec:PROGRAM in place of tls.key. It needs outsideKeys

# Signs in place of kube-controller-manager, with the cluster's CA.
builtinSigners:
  enabled: false
  # legacy-unknown is the fourth.
  signers: [kubelet-serving, kubelet-client, kube-apiserver-client]
  # Approves kubelet client requests by SubjectAccessReview, as kube-controller-manager does.
  approveClients: true
  ca:
    secretName: csrkit-ca

# Deletes old requests of every signer, as kube-controller-manager does.
cleaner:
  enabled: false

# Approves kubelet serving requests. It needs no CA.
servingApproval:
  enabled: false
  # The ranges that the nodes' addresses lie in. At least one is required.
  ipRanges: []
  # Addresses in those ranges that no node gets.
  ipExcludes: []
  # Patterns for the nodes' DNS names. Every name with a dot needs one.
  dnsNames: []

# Signs and approves for the signers of a policy.
ownSigners:
  enabled: false
  # The policy file's text: --set-file ownSigners.policy=policy.yaml
  policy: ""
  # Each signer's CA, under a short name of your choice:
  #   webhook: {signer: example.com/webhook, secretName: csrkit-webhook-ca}
  cas: {}

# Answers PodCertificateRequests, for the custom signers that have the key `pods`. A Pod that asks any other signer of
# ownSigners.cas gets an Event that says why it waits.
pods:
  enabled: false

# Publishes the CAs of ownSigners.cas. As a release's only job, it mounts no key. A file that drops the signing CA of
# the published bundle is not published until you delete that bundle.
trust:
  enabled: false

# Lets a CA's key be in Vault, in a token or behind a program. A module or a program must be in the image, or in
# extraVolumes. It also gives the pod a /tmp of 16 MiB, unless extraVolumeMounts has one.
outsideKeys:
  enabled: false
  # How many copies of each CA's signing program may run at once. They count towards the memory limit in resources.
  maxPrograms: 2
  vault:
    address: ""
    namespace: ""
    # A ConfigMap whose ca.crt vouches for Vault, if no public CA does.
    caConfigMapName: ""
    # The name in Vault's certificate, if it is not the host in the address.
    tlsServerName: ""
    # A Vault that has no reviewer's token checks a login with the pod's own, which must then be allowed to.
    reviewOwnToken: false

# The longest lifetime granted, if not 8760h.
signingDuration: ""
# Puts the CA file's intermediates after the built-in signers' certificates too.
chain: false
# Releases that share a namespace need a Lease each. `csrkit doctor` sees only this one.
leaseName: csrkit-controller

image:
  # No image is published. Build one with `make image`, and name where you pushed it.
  repository: csrkit
  # The default is the chart's appVersion. A digest wins over it.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 2
# It is made only for two replicas or more.
podDisruptionBudget:
  enabled: true

metrics:
  port: 8080
  # These two need the Prometheus Operator. The labels are those that your Prometheus selects.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
    # How long before a CA's end each alert begins.
    caWarningDays: 30
    caCriticalDays: 7
    # One tenant's mistake fires no alert. The same fault in this many namespaces does.
    manyTenants: 3

resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    memory: 256Mi
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
# In kube-system the default is system-cluster-critical. Some clusters refuse that class elsewhere.
priorityClassName: ""
tolerations:
  - key: node-role.kubernetes.io/control-plane
    effect: NoSchedule
nodeSelector: {}
affinity: {}
podLabels: {}
podAnnotations: {}
serviceAccountAnnotations: {}
# Replaces the labels that select the pods. A Deployment's selector cannot be changed later.
selectorLabels: {}

# No right is granted for what these add.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
