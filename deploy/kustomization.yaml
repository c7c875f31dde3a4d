# @generated from deploy/chart by `make kustomize`.
# Signs for the three built-in signers, and approves kubelet client requests. It needs the cluster's CA:
#   kubectl -n kube-system create secret tls csrkit-ca --cert=ca.crt --key=ca.key
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - deployment.yaml
images:
  # Build deploy/Dockerfile, push it, and set newName to where it went.
  - name: csrkit
    newTag: 0.3.0
