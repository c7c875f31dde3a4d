"""A kubeadm cluster with a real kubelet, which runs with containerd in a QEMU guest."""
