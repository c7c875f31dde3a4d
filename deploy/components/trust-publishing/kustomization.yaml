# @generated from deploy/chart by `make kustomize`.
# Publishes the CAs of the custom signers. List it beside own-signers.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - target: {kind: Deployment, name: csrkit-controller}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: "--controllers=csrsigning,csrapproving,trustpublishing"
