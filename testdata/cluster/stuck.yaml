# Recorded from kube-apiserver v1.34.3 by the steps of e2e/controller/test_stuck_list.py.
apiVersion: v1
items:
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    creationTimestamp: "2026-12-29T13:05:42Z"
    name: denied
    resourceVersion: "214"
    uid: ed38f27d-e81f-4281-afb6-68de1f216b42
  spec:
    extra:
      authentication.kubernetes.io/credential-id:
      - X509SHA256=9e995f12046a70642e21621ce573ce65963dca077a12164cec703bbd4dec7356
    groups:
    - system:masters
    - system:authenticated
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlITE1ISUNBUUF3RURFT01Bd0dBMVVFQXd3RllXeHBZMlV3V1RBVEJnY3Foa2pPUFFJQkJnZ3Foa2pPUFFNQgpCd05DQUFTZ2lGRkQyc3N1SDg4clo4MnNRSG5ybjlWSzIvc29JbUxoeFQ3S3RnZGVCWWJKMS9DZy9UTEs0Y0RvCmlhWlhRVlRvWDNwLzk0clBEek5Wb3M3S2JhQ1BvQUF3Q2dZSUtvWkl6ajBFQXdJRFNRQXdSZ0loQUlsbWlFV2EKWGEwSU5LaEx6aGN1L1pTczZvL0F1MytKczRySWoyNXMwV1FmQWlFQXJDcHRZcEVxcXgxSW5PaUhLSkRlOGZBQQpqeXBHbzhXRmZFRVpEelVqdGJBPQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
    signerName: kubernetes.io/kube-apiserver-client
    usages:
    - digital signature
    - client auth
    username: admin
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T13:05:42Z"
      lastUpdateTime: "2026-12-29T13:05:42Z"
      message: ask the on-call
      reason: NotOurs
      status: "True"
      type: Denied
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    creationTimestamp: "2026-12-29T13:05:42Z"
    name: failed
    resourceVersion: "215"
    uid: bfcf4ca5-0529-4b27-a53e-a471e3b56cd1
  spec:
    extra:
      authentication.kubernetes.io/credential-id:
      - X509SHA256=9e995f12046a70642e21621ce573ce65963dca077a12164cec703bbd4dec7356
    groups:
    - system:masters
    - system:authenticated
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIS01ISUNBUUF3RURFT01Bd0dBMVVFQXd3RllXeHBZMlV3V1RBVEJnY3Foa2pPUFFJQkJnZ3Foa2pPUFFNQgpCd05DQUFTazZta2NSSGJvbTQwQnJwd0x3UDZFQ0Z2d2V4LzE4ajRhVmsrMnFSeHJKN3VEb1psNWhZdDJRek9QCnVwRDhETEVvUURNRHlpYWZidFo4RlpmWEVpS1lvQUF3Q2dZSUtvWkl6ajBFQXdJRFNBQXdSUUlnTEFEajBKUTAKV2NoUk9jK3huNlRtcXJUb1RWTkxoMGRSMVYzSWxzS3p2dlFDSVFEaWMyaU1iRjlRZkdLOEV3cVozUWIxZ0R1awpDcmFIb3RtY1JQWS9paWJGQ3c9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
    signerName: kubernetes.io/kube-apiserver-client
    usages:
    - digital signature
    - client auth
    username: admin
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T13:05:42Z"
      lastUpdateTime: "2026-12-29T13:05:42Z"
      reason: KeyGone
      status: "True"
      type: Approved
    - lastTransitionTime: "2026-12-29T13:05:42Z"
      lastUpdateTime: "2026-12-29T13:05:42Z"
      reason: KeyGone
      status: "True"
      type: Failed
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    creationTimestamp: "2026-12-29T13:05:42Z"
    name: issued
    resourceVersion: "210"
    uid: 9f1de9bb-6655-463c-a9c8-672797809649
  spec:
    groups:
    - requesters
    - system:authenticated
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlJQkZEQ0J1Z0lCQURBME1SVXdFd1lEVlFRS0RBeHplWE4wWlcwNmJtOWtaWE14R3pBWkJnTlZCQU1NRW5ONQpjM1JsYlRwdWIyUmxPbTV2WkdVdE1UQlpNQk1HQnlxR1NNNDlBZ0VHQ0NxR1NNNDlBd0VIQTBJQUJPNTNzd294CmJOVDJOek50TU9YbWJnMnJDS1VjT1E0WFlSQmtIcmU5TlNoSW1wbmVzM1ZRbU1zT21qbEdSc3dkQm03VngwSE0KeWl1UFJqVk9JSXE3OERXZ0pEQWlCZ2txaGtpRzl3MEJDUTR4RlRBVE1CRUdBMVVkRVFRS01BaUNCbTV2WkdVdApNVEFLQmdncWhrak9QUVFEQWdOSkFEQkdBaUVBbGltTUNsSVpMVXRqazBtV0c1SXpTZDRYM1Y3NC9ucUZHSG9FCllDTEJOamNDSVFET0lOS3hyL09UeHVYQlZiZlpabzdzSTNWY0ZObUxMb3hLUCtzQ3owRUw2QT09Ci0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=
    signerName: kubernetes.io/kubelet-serving
    usages:
    - digital signature
    - server auth
    username: installer
  status:
    certificate: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJyVENDQVZPZ0F3SUJBZ0lSQUxrT2YzczNFTFJqZkh4TXFrRTBjaDB3Q2dZSUtvWkl6ajBFQXdJd0VURVAKTUEwR0ExVUVBd3dHYzJsbmJtVnlNQjRYRFRJMk1USXlPVEV6TURBME1sb1hEVEkzTVRJeU9URXpNREEwTWxvdwpOREVWTUJNR0ExVUVDaE1NYzNsemRHVnRPbTV2WkdWek1Sc3dHUVlEVlFRREV4SnplWE4wWlcwNmJtOWtaVHB1CmIyUmxMVEV3V1RBVEJnY3Foa2pPUFFJQkJnZ3Foa2pPUFFNQkJ3TkNBQVR1ZDdNS01XelU5amN6YlREbDVtNE4KcXdpbEhEa09GMkVRWkI2M3ZUVW9TSnFaM3JOMVVKakxEcG81UmtiTUhRWnUxY2RCek1vcmowWTFUaUNLdS9BMQpvMmt3WnpBT0JnTlZIUThCQWY4RUJBTUNCNEF3RXdZRFZSMGxCQXd3Q2dZSUt3WUJCUVVIQXdFd0RBWURWUjBUCkFRSC9CQUl3QURBZkJnTlZIU01FR0RBV2dCUjh5V2ZzNUJpaW9QekdTV0lrWmQ0b005Y3V1akFSQmdOVkhSRUUKQ2pBSWdnWnViMlJsTFRFd0NnWUlLb1pJemowRUF3SURTQUF3UlFJaEFOSHNDc2laNk9MR3ljVzlHbFJQY250UgpkRmRYZUxaNkdQRFh2eGlxNGtIZEFpQXpOanJHKzM4RnA2UkNnVDFUUnZ0QWg2aWVldjdMcDk0ZFZOMGxQK1o5CmhBPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
    conditions:
    - lastTransitionTime: "2026-12-29T13:05:42Z"
      lastUpdateTime: "2026-12-29T13:05:42Z"
      reason: Test
      status: "True"
      type: Approved
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    creationTimestamp: "2026-12-29T13:05:42Z"
    name: pending
    resourceVersion: "211"
    uid: caddc290-af47-4c68-bb36-66a5036959ff
  spec:
    extra:
      authentication.kubernetes.io/credential-id:
      - X509SHA256=9e995f12046a70642e21621ce573ce65963dca077a12164cec703bbd4dec7356
    groups:
    - system:masters
    - system:authenticated
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlITE1ISUNBUUF3RURFT01Bd0dBMVVFQXd3RllXeHBZMlV3V1RBVEJnY3Foa2pPUFFJQkJnZ3Foa2pPUFFNQgpCd05DQUFRUmhkNDFUUEdYOVA4WjV3b3pOR3FYSTBSTVlyNVVZTWVZVlc5MlFIMTdEQnhiK0Q3RkFwSzlsT1I0ClVLUDlQcktjMStmOVNIaldJSG9QRy9yT1ZwWWZvQUF3Q2dZSUtvWkl6ajBFQXdJRFNRQXdSZ0loQUlQZm44SEIKbUpvbExuclU5RjMyZ0djMVFyLzlGVWNkMzM0ekR3WThYdlljQWlFQXJxZGYybkEvcks2UmtscE5LTFhkWjdJMQpKMzJYejJnZmlYQWlXNDJWQ3ZjPQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
    signerName: kubernetes.io/kube-apiserver-client
    usages:
    - digital signature
    - client auth
    username: admin
  status: {}
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    creationTimestamp: "2026-12-29T13:05:42Z"
    name: serving
    resourceVersion: "218"
    uid: 0d758497-cc2f-44e1-b095-aca03ed44ad5
  spec:
    groups:
    - requesters
    - system:nodes
    - system:authenticated
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlJQkZEQ0J1Z0lCQURBME1SVXdFd1lEVlFRS0RBeHplWE4wWlcwNmJtOWtaWE14R3pBWkJnTlZCQU1NRW5ONQpjM1JsYlRwdWIyUmxPbTV2WkdVdE1UQlpNQk1HQnlxR1NNNDlBZ0VHQ0NxR1NNNDlBd0VIQTBJQUJPNTNzd294CmJOVDJOek50TU9YbWJnMnJDS1VjT1E0WFlSQmtIcmU5TlNoSW1wbmVzM1ZRbU1zT21qbEdSc3dkQm03VngwSE0KeWl1UFJqVk9JSXE3OERXZ0pEQWlCZ2txaGtpRzl3MEJDUTR4RlRBVE1CRUdBMVVkRVFRS01BaUNCbTV2WkdVdApNVEFLQmdncWhrak9QUVFEQWdOSkFEQkdBaUVBbGltTUNsSVpMVXRqazBtV0c1SXpTZDRYM1Y3NC9ucUZHSG9FCllDTEJOamNDSVFET0lOS3hyL09UeHVYQlZiZlpabzdzSTNWY0ZObUxMb3hLUCtzQ3owRUw2QT09Ci0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=
    signerName: kubernetes.io/kubelet-serving
    usages:
    - digital signature
    - server auth
    username: system:node:node-1
  status: {}
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    creationTimestamp: "2026-12-29T13:05:42Z"
    name: unsigned
    resourceVersion: "217"
    uid: e26218b6-0008-404a-91ac-ff56cbfd389f
  spec:
    extra:
      authentication.kubernetes.io/credential-id:
      - X509SHA256=9e995f12046a70642e21621ce573ce65963dca077a12164cec703bbd4dec7356
    groups:
    - system:masters
    - system:authenticated
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIT01IVUNBUUF3RXpFUk1BOEdBMVVFQXd3SWRXNXphV2R1WldRd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqTwpQUU1CQndOQ0FBUzI0S3NubTJ0SnVBQnhPa0ZYa08vMUNCVUJXdzAya0d1dTNEOVdBUGZKbnVtZ0FFd3pKbFFYCmxZSEtRbkhLdDJYblJkMzZ3Q3FSTUkwT0RWWHFkeFZ1b0FBd0NnWUlLb1pJemowRUF3SURTUUF3UmdJaEFKaDUKdFhqaGI5ZDdOVHV1OE90d2RMSjUrNjFBMkQ4eHB3RThKR1Jma2Qwd0FpRUFzTjZhcEUvSWtxMU4xK3hXUGw2TAp3YnNRcTJsTlVpbkRyZDhkajVnV0tTaz0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
    signerName: kubernetes.io/kube-apiserver-client
    usages:
    - digital signature
    - client auth
    username: admin
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T13:05:42Z"
      lastUpdateTime: "2026-12-29T13:05:42Z"
      reason: Test
      status: "True"
      type: Approved
kind: List
metadata:
  resourceVersion: ""
