# Each target first installs the system packages that it needs and that are missing.

# Homebrew keeps its libxml2 and libxslt out of the default search path.
ifeq ($(shell uname),Darwin)
export PKG_CONFIG_PATH := $(shell brew --prefix)/opt/libxml2/lib/pkgconfig:$(shell brew --prefix)/opt/libxslt/lib/pkgconfig:$(PKG_CONFIG_PATH)
endif

DEMO := samples/orders
DEMO_BUILD := --no-default-features --features sqlite
QUEUE_TESTS := queue::
PYTHON_LINTERS := ruff==0.17.8 mypy==2.5.0
QUEUE_CLIENT := pika==1.5.2
DUCKDB := duckdb==2.0.1
BENCH_PEERS := $(DUCKDB) lxml==6.2.1 saxonche==13.1.1
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))

# $(call venv,NAME,PACKAGES): a Python environment of that name, with those packages.
venv = scripts/setup.sh python && { [ -x $(TARGET)/venv/$(1)/bin/pip ] || python3 -m venv $(TARGET)/venv/$(1); } \
	&& $(TARGET)/venv/$(1)/bin/pip install --quiet --no-compile $(2)

.PHONY: demo install test browser-test saxon-test parquet-test conformance integration integration-postgres integration-queue
.PHONY: integration-odbc test-slow
.PHONY: integration-queue-3 integration-queue-4 build-queue-tests bench bench-smoke spark wheel lint setup setup-test setup-bench

# A debug build without the clients of servers, since that is the quickest to make.
demo: setup
	CARGO_INCREMENTAL=0 cargo build --locked --bin xmlgate $(DEMO_BUILD)
	@printf '\n$$ xmlgate run $(DEMO)/flow.yaml\n'
	@$(TARGET)/debug/xmlgate run $(DEMO)/flow.yaml
	@for file in $(DEMO)/out/orders.xml $(DEMO)/out/*.rejects.csv; do printf '\n$$ cat %s\n' $$file; cat $$file; done

install: setup
	cargo install --locked --path .

test: setup-test
	cargo test --locked

# Drives the HTML report in headless Chromium and Firefox.
browser-test:
	@scripts/setup.sh browser
	cargo test --locked --test cli -- --ignored html::

# What .ci/run leaves out, to stay within 20 minutes on two cores.
test-slow: saxon-test conformance integration-queue bench-smoke

# XSLT 2.0 and 3.0, which need Java: on Debian's Saxon, and on Saxon 12.
saxon-test:
	@scripts/setup.sh saxon
	cargo test --locked --test cli -- --ignored saxon
	@scripts/setup.sh saxon-12
	jar=$$(ls $(TARGET)/conda/saxon-12/lib/SaxonHE/saxon-he-12*.jar) \
		&& XMLGATE_SAXON="$$jar" cargo test --locked --test cli -- --ignored saxon

# DuckDB reads the Parquet files that xmlgate writes, and writes those that it reads.
parquet-test:
	@$(call venv,bench,$(DUCKDB))
	DUCKDB_PYTHON=$(TARGET)/venv/bench/bin/python cargo test --locked --test cli -- --ignored parquet::duckdb

# Reads the public schemas, test suites and workload in ../shared.
conformance:
	@scripts/setup.sh conformance
	@scripts/setup.sh saxon
	cargo test --locked --lib --tests -- --ignored conformance

# Runs against real servers, which it starts on loopback and stops again.
integration: integration-postgres integration-odbc integration-queue

integration-postgres:
	@scripts/setup.sh postgres
	scripts/with-postgres.sh cargo test --locked --test cli -- --ignored database::postgres

integration-odbc:
	@scripts/setup.sh mariadb
	scripts/with-mariadb.sh cargo test --locked --test cli -- --ignored database::mariadb

# The tests mostly wait, so the two brokers run side by side. Packages are installed one at a time before that.
integration-queue:
	@for goal in queue queue-4; do scripts/setup.sh $$goal || exit; done
	$(MAKE) --jobs 2 integration-queue-3 integration-queue-4

# One test restarts the broker, so they take turns.
queue-tests = BROKER_PYTHON=$(TARGET)/venv/queue/bin/python scripts/rabbitmq.sh with \
	cargo test --locked --test cli -- --ignored $(QUEUE_TESTS) --test-threads 1

integration-queue-3: build-queue-tests
	@scripts/setup.sh queue
	$(queue-tests)

integration-queue-4: build-queue-tests
	@scripts/setup.sh queue-4
	RABBITMQ_CONDA=$(TARGET)/conda/rabbitmq-4 $(queue-tests)

# The tests use pika where they need a client of AMQP 0-9-1.
build-queue-tests:
	@$(call venv,queue,$(QUEUE_CLIENT))
	cargo test --locked --test cli --no-run

# Runs the Spark example on two executors, and compares its rows with those of one process.
spark: setup
	@scripts/setup.sh spark
	cargo build --locked
	@$(call venv,spark,pyspark==4.3.0 $(PYTHON_LINTERS))
	$(TARGET)/venv/spark/bin/mypy
	PATH="$(TARGET)/debug:$(TARGET)/venv/spark/bin:$$PATH" PYTHONPATH=samples/spark PYTHONDONTWRITEBYTECODE=1 \
	SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1 SPARK_SCALA_VERSION=2.13 python tests/spark/compare.py

# $(call benches,CARGO FLAGS,PROFILE FOLDER): builds xmlgate and benches/library.rs, and times them beside the servers.
benches = cargo build --locked $(1) --bin xmlgate --bench library \
	&& library=$$(cargo build --locked $(1) --bin xmlgate --bench library --quiet --message-format json \
		| sed -n 's/.*"executable":"\([^"]*library-[^"]*\)".*/\1/p') \
	&& scripts/with-postgres.sh scripts/with-mariadb.sh scripts/rabbitmq.sh with \
		$(TARGET)/venv/bench/bin/python -B -m benches --binary $(TARGET)/$(2)/xmlgate --library "$$library"

# Prints every figure of docs/speed.md. BENCH takes options: make bench BENCH='--only race --seed 7'
bench: setup-bench
	@scripts/setup.sh jing
	@$(call venv,bench,$(QUEUE_CLIENT) $(BENCH_PEERS))
	@$(call benches,--release,release) $(BENCH)

# Sees that each case still does its work, on tiny inputs and with the debug build.
bench-smoke: setup-bench
	@$(call venv,bench,$(QUEUE_CLIENT) $(DUCKDB))
	@$(call benches,,debug) --smoke

# Leaves the wheel in target/wheels.
wheel: setup
	@$(call venv,wheel,'maturin[patchelf]==1.17.3')
	scripts/licences.sh third-party
	PATH="$(TARGET)/venv/wheel/bin:$$PATH" maturin build $(or $(WHEEL_FLAGS),--release)
	python3 scripts/wheel/set_launcher.py $(TARGET)/wheels/xmlgate-*.whl

lint: setup
	cargo fmt --check
	cargo check --locked
	cargo clippy --locked --all-targets -- -D warnings
	@$(call venv,lint,$(PYTHON_LINTERS))
	$(TARGET)/venv/lint/bin/ruff format --check
	$(TARGET)/venv/lint/bin/ruff check
	$(TARGET)/venv/lint/bin/mypy

setup:
	@scripts/setup.sh

setup-test:
	@scripts/setup.sh test
	@scripts/setup.sh python

setup-bench:
	@for goal in bench saxon postgres mariadb queue; do scripts/setup.sh $$goal || exit; done
