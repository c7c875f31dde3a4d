# @generated from deploy/chart by `make kustomize`.
# Answers pods' requests. List it beside own-signers, and give a signer of that policy the key `pods`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
