# As `kubectl get csr -o yaml` prints it, shortened.
apiVersion: v1
kind: List
items:
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    name: csr-4vq8n
    uid: eec481f0-206d-47b0-a374-93418d33f956
  spec:
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlJQk9UQ0I0QUlCQURBMk1SVXdFd1lEVlFRS0RBeHplWE4wWlcwNmJtOWtaWE14SFRBYkJnTlZCQU1NRkhONQpjM1JsYlRwdWIyUmxPbmR2Y210bGNpMHhNRmt3RXdZSEtvWkl6ajBDQVFZSUtvWkl6ajBEQVFjRFFnQUUvQUlwCmYvdVNNVXZKSEJWSjBKY3NqRmRicDczK2YvQWpPZDlvUys2VmZneFNKcVRGSzltMzQ3cmU2SE9rYnlRRGh4TDUKSExSRHg4R1Jia3BvdXB2cFVLQklNRVlHQ1NxR1NJYjNEUUVKRGpFNU1EY3dOUVlEVlIwUkJDNHdMSUlJZDI5eQphMlZ5TFRHQ0duZHZjbXRsY2kweExtNXZaR1Z6TG1WNFlXMXdiR1V1WTI5dGh3VEFBQUlLTUFvR0NDcUdTTTQ5CkJBTUNBMGdBTUVVQ0lRRGduVlRWZ3lDV0FsWWhiODZ1WHZzQnVUdUpwMDlGNWpmVE1vUk9lbEZ1cEFJZ1dLQ3cKem83c25wb3dHTFBRV1FMb2RFdXVTMXR3L1BMOVFzanVDTkh4SjBNPQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
    signerName: kubernetes.io/kubelet-serving
    usages:
    - digital signature
    - server auth
    username: system:node:worker-1
  status: {}
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    name: csr-9d2kx
    uid: 0d3bcb45-5420-4011-ab05-0f13ffbadbb1
  spec:
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIeE1JR1lBZ0VBTURZeEZUQVRCZ05WQkFvTURITjVjM1JsYlRwdWIyUmxjekVkTUJzR0ExVUVBd3dVYzNsegpkR1Z0T201dlpHVTZkMjl5YTJWeUxUSXdXVEFUQmdjcWhrak9QUUlCQmdncWhrak9QUU1CQndOQ0FBUjhBbE9KCjBhWFRmTkZvdjNhaTdLQjNmaW1mSHpkblpaMXVGMlUrdk9md1B1QnpPTUlwdXdGUUlvY1d6bjgyS0RyaDR2blIKMUxTK0h1b3A5WHdqakJzcW9BQXdDZ1lJS29aSXpqMEVBd0lEU0FBd1JRSWdMVkRhY0JxSmVOR1E5eFdyd0xvSQpHelNWUmE5RVkrMlZ1UUVnQ1BKajY0Z0NJUURFRTF5eE52TEY2alAreSt5ZlZ3Q3NIK2xNY2l1Zk1nUmxxSVdUCnIzM2JPUT09Ci0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=
    signerName: kubernetes.io/kube-apiserver-client-kubelet
    usages:
    - digital signature
    - client auth
    username: system:bootstrap:abcdef
  status:
    conditions:
    - status: "True"
      type: Approved
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    name: csr-tz7hb
    uid: 3e749c4d-b7a8-4639-ad9c-fb3f73c6fc12
  spec:
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlJQkZ6Q0J2Z0lCQURBMk1SVXdFd1lEVlFRS0RBeHplWE4wWlcwNmJtOWtaWE14SFRBYkJnTlZCQU1NRkhONQpjM1JsYlRwdWIyUmxPbmR2Y210bGNpMHhNRmt3RXdZSEtvWkl6ajBDQVFZSUtvWkl6ajBEQVFjRFFnQUVPY25LCi9ld3paVnBDWmQ5NUppYlNCSW9yeVdFckE5amZWSWZwMEJKVVJxY2twcE5KcnRaQ00wV2pVV0lHalE1S2ljU2UKRk9zNkVxNzN0djNVSi83eFpLQW1NQ1FHQ1NxR1NJYjNEUUVKRGpFWE1CVXdFd1lEVlIwUkJBd3dDb0lJZDI5eQphMlZ5TFRFd0NnWUlLb1pJemowRUF3SURTQUF3UlFJZ1hiMnVYaEFBY0FsOEtUbVRMQ1Arang4YTVBTHJBUjBsCmlkWGRLVDZhNXhJQ0lRQy9jUE1qYmVQQlo5TmN5ZmxjY21sZ2VGM3FOUUlZQmFJUGkzVHM1Y2g5OGc9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
    signerName: kubernetes.io/kubelet-serving
    usages:
    - digital signature
    - server auth
    username: system:node:worker-3
  status: {}
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    name: build-robot
    uid: 41aa7cb7-314c-4e47-ab5d-df9e0a0d485d
  spec:
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIbU1JR05BZ0VBTUNzeEV6QVJCZ05WQkFvTUNtUmxkbVZzYjNCbGNuTXhGREFTQmdOVkJBTU1DMkoxYVd4awpMWEp2WW05ME1Ga3dFd1lIS29aSXpqMENBUVlJS29aSXpqMERBUWNEUWdBRTJPMnBEUjg3eFc0blJmbHJ2NG0zCnY1dmdZVlVidE45YVhnY2xpN1dQbWdqUFdLekFFUlNIa3pySlhEY2s2ZHljditUZktndHBwWHdDSEtUcHF2cUwKV3FBQU1Bb0dDQ3FHU000OUJBTUNBMGdBTUVVQ0lRQ1MxT0pIRnBCTUNBZzdHRnZTOHR3enJUcjFnR2NWZ1B6ZwpkYklxcXZLazdnSWdTa25XSzh2dkJxQ3NrTDY3TUhqSnpScHZ4S2lJdVRuUEFhTytkYklMUmUwPQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
    signerName: kubernetes.io/kube-apiserver-client
    usages:
    - digital signature
    - client auth
    username: kubernetes-admin
  status:
    conditions:
    - status: "True"
      type: Approved
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    name: webhook.shop
    uid: 3dff98b3-6753-4f8c-81d9-a8dc09305b13
  spec:
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlJQkJEQ0Jxd0lCQURBYk1Sa3dGd1lEVlFRRERCQjNaV0pvYjI5ckxuTm9iM0F1YzNaak1Ga3dFd1lIS29aSQp6ajBDQVFZSUtvWkl6ajBEQVFjRFFnQUV2dDdaZlhyVXpudjVuYk9rOEpZSzAwQUU1SWtIaFlVblZLblY1TTNGCllNS0FUNXVQcEVTYk54Q0xOVXNjVFVvcERrM2VQM3o5VVkrZXZ0aEIxdVhQeUtBdU1Dd0dDU3FHU0liM0RRRUoKRGpFZk1CMHdHd1lEVlIwUkJCUXdFb0lRZDJWaWFHOXZheTV6YUc5d0xuTjJZekFLQmdncWhrak9QUVFEQWdOSQpBREJGQWlCTFZmdk5UY0pFdlo5aVg5b241Z29SMm9neGMrbkx5MXJMdHc5ZUFjWG4vUUloQUxIdTdPeFhGMmkvCjI1T2duK2lEQWQ5SmV3S1J3WUh4eENGVHVoYXdXdS8wCi0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=
    signerName: kubernetes.io/kubelet-serving
    usages:
    - digital signature
    - server auth
    username: system:serviceaccount:shop:installer
  status: {}
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    name: metrics.shop
    uid: 67c81707-b980-4cb7-ae5a-cf03887fe0ff
  spec:
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlJQkJUQ0Jxd0lCQURBYk1Sa3dGd1lEVlFRRERCQnRaWFJ5YVdOekxuTm9iM0F1YzNaak1Ga3dFd1lIS29aSQp6ajBDQVFZSUtvWkl6ajBEQVFjRFFnQUVOSHQ4RjVCVVhNeWs0R3YrSFBCUldlbGdiRGJQRUJNbm1EaEdUaFBSCmdHZDRNZjI3UDdoY3BFeWtlNi8zOWJQTlZSanNRZXhuZUl0UEREdWUvNHliOWFBdU1Dd0dDU3FHU0liM0RRRUoKRGpFZk1CMHdHd1lEVlIwUkJCUXdFb0lRYldWMGNtbGpjeTV6YUc5d0xuTjJZekFLQmdncWhrak9QUVFEQWdOSgpBREJHQWlFQW95RkpzMWlLMDF6RjNMakJhVDdrT211NjdQNGlzOG1tVFpLY3pYN1RGYllDSVFEaytEd1d4dStkClUyYXJ5dVV6cXFkMnU2RzIvUXI4d3ZwYUdZck5xUXNLeFE9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
    signerName: example.com/serving
    usages:
    - digital signature
    - server auth
    username: system:serviceaccount:shop:metrics
  status:
    conditions:
    - status: "True"
      type: Approved
