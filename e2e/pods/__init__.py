"""Pod certificates and published trust. The tests act as the node, and run no kubelet."""
