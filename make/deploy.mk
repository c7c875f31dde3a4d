# The Helm chart, and the kustomize files that are generated from it. `make e2e` fails when those are stale.

.PHONY: kustomize chart lint-deploy

kustomize:
	@$(NEED) python3 helm kubectl
	python3 deploy/generate.py

chart:
	@$(NEED) helm
	helm package deploy/chart --destination dist/chart

lint: lint-deploy

lint-deploy:
	@$(NEED) helm mypy
	helm lint --strict --quiet deploy/chart --set builtinSigners.enabled=true
	mypy --strict deploy/generate.py
