apiVersion: v2
name: csrkit
description: Signs and approves a cluster's certificate requests, for nodes, people, services and pods
type: application
version: 0.3.0
appVersion: "0.3.0"
kubeVersion: ">=1.21.0-0"
keywords: [certificates, csr, x509, pki]
annotations:
  artifacthub.io/license: Apache-2.0
