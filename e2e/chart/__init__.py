"""The Helm chart, and the controller as its pods would run it."""
