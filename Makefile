# Each target first installs the system packages that it needs and that are missing.

# Homebrew keeps its libxml2 and libxslt out of the default search path.
ifeq ($(shell uname),Darwin)
export PKG_CONFIG_PATH := $(shell brew --prefix)/opt/libxml2/lib/pkgconfig:$(shell brew --prefix)/opt/libxslt/lib/pkgconfig:$(PKG_CONFIG_PATH)
endif

DEMO := samples/orders

.PHONY: demo install test browser-test saxon-test conformance integration integration-postgres lint setup setup-test

# A debug build: it is quicker to make, and the tests share it.
demo: setup
	cargo build --locked
	@printf '\n$$ xmlgate run $(DEMO)/flow.yaml\n'
	@cargo run --locked --quiet -- run $(DEMO)/flow.yaml
	@for file in $(DEMO)/out/orders.xml $(DEMO)/out/*.rejects.csv; do printf '\n$$ cat %s\n' $$file; cat $$file; done

install: setup
	cargo install --locked --path .

test: setup-test
	cargo test --locked

# Drives the HTML report in headless Chromium.
browser-test:
	@scripts/setup.sh browser
	cargo test --locked --test cli -- --ignored html::

# XSLT 2.0 and 3.0, which need Java.
saxon-test:
	@scripts/setup.sh saxon
	cargo test --locked --test cli -- --ignored saxon

# Reads the public schemas, test suites and workload in ../shared.
conformance:
	@scripts/setup.sh conformance
	cargo test --locked --lib --tests -- --ignored conformance

# Runs against real servers, which it starts on loopback and stops again.
integration: integration-postgres

integration-postgres:
	@scripts/setup.sh postgres
	scripts/with-postgres.sh cargo test --locked --test cli -- --ignored database::postgres

lint: setup
	cargo fmt --check
	cargo check --locked
	cargo clippy --locked --all-targets -- -D warnings

setup:
	@scripts/setup.sh

setup-test:
	@scripts/setup.sh test
