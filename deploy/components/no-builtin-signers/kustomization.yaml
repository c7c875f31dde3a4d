# @generated from deploy/chart by `make kustomize`.
# Leaves the built-in signers to Kubernetes, so that no Secret with the cluster's CA is needed, as on a managed
# cluster. List it first: it replaces what the other components add to.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: csrkit-controller}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/args
        value: ["controller", "--metrics-address=:8080"]
      - op: replace
        path: /spec/template/spec/containers/0/volumeMounts
        value: []
      - op: replace
        path: /spec/template/spec/volumes
        value: []
  - target: {kind: ClusterRole, name: csrkit-controller}
    patch: |
      - op: replace
        path: /rules
        value: [{"apiGroups": ["certificates.k8s.io"], "resources": ["certificatesigningrequests"], "verbs": ["list", "watch"]}, {"apiGroups": ["certificates.k8s.io"], "resources": ["certificatesigningrequests/status", "certificatesigningrequests/approval"], "verbs": ["update"]}]
