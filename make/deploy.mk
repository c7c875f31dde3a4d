# The container image, the Helm chart, and the kustomize files that are generated from it. `make e2e` fails when those are stale.

.PHONY: image kustomize chart lint-deploy

image: cli
	@$(NEED) python3 apt-get
	python3 deploy/image.py "$(CSRKIT_IMAGE)" --binary "$(CSRKIT)" --tag $(VERSION) --cache "$(CACHE)"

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
	mypy --strict deploy/generate.py deploy/image.py
