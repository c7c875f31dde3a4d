# @generated from deploy/chart by `make kustomize`.
# Serves the signers of policy.yaml. Give them a CA that the API server does not trust for logins:
#   kubectl -n kube-system create secret tls csrkit-webhook-ca --cert=webhook-ca.crt --key=webhook-ca.key
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
configMapGenerator:
  - name: csrkit-policy
    namespace: kube-system
    files:
      - policy.yaml
    options:
      # The controller reloads the policy, so a change need not replace the pods.
      disableNameSuffixHash: true
patches:
  - target: {kind: Deployment, name: csrkit-controller}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: "--policy=/etc/csrkit/policy/policy.yaml"
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: "--signer-ca=example.com/webhook=/etc/csrkit/webhook-ca/tls.crt,/etc/csrkit/webhook-ca/tls.key"
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {"mountPath": "/etc/csrkit/policy", "name": "policy", "readOnly": true}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {"mountPath": "/etc/csrkit/webhook-ca", "name": "webhook-ca", "readOnly": true}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {"configMap": {"name": "csrkit-policy"}, "name": "policy"}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {"name": "webhook-ca", "secret": {"defaultMode": 288, "secretName": "csrkit-webhook-ca"}}
