# Approves kubelet serving requests. Put in your nodes' own range, and --node-dns-name if their names have dots.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - target:
      kind: Deployment
      name: csrkit-controller
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --node-ip-range=10.0.0.0/16
