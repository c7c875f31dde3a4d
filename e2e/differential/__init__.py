"""Random requests, and what a real Kubernetes does with them."""
