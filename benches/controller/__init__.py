"""`csrkit controller` beside kube-controller-manager, draining a queue of approved requests."""
