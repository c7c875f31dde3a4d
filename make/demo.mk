.PHONY: page demo test-demo

page: npm
	npx tsc --project web-demo
	npx vite build web-demo --logLevel warn

demo: page
	npx vite preview web-demo

test-demo: debian-tools page cli
	@$(NEED) openssl
	node --test --test-reporter=spec web-demo/test/*.test.js
