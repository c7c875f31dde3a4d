# @generated from deploy/chart by `make kustomize`.
# Approves kubelet serving requests. The range here holds no node: add your nodes' own, and
# --node-dns-name if their names have dots.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - target: {kind: Deployment, name: csrkit-controller}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: "--node-ip-range=255.255.255.255/32"
