# `demo`, `conformance` and `test` need only Python 3.11 or later. docs/development.md says what the others need.
PYTHON ?= python3
FUZZ_SECONDS ?= 60
AGENTDOJO_EVERY ?= 1
MUTANTS_EVERY ?= 1
GO_MUTANTS_EVERY ?= 1
PROGRAMS ?= 1000
CHECKS ?= 100
REACHING_EVERY ?= 1
EFFECTS_EVERY ?= 1
AGENTS_EVERY ?= 1
LIBRARIES_EVERY ?= 1
ADVISORIES ?= 99
LLAMA_SERVER ?= build/llama/bin/llama-server
ACTIONLINT_BIN ?= build/actionlint/bin

BIN := .venv/bin
MORE := build/venv/bin
PYTEST = $(BIN)/pytest
RUST := conformance/adapters/rust
TYPESCRIPT := conformance/adapters/typescript
GO := conformance/adapters/go
GALLERY := examples/gallery
GATE := $(BIN)/oneturn flow --canary CANARY-mail --no-call pay -- $(BIN)/python

.PHONY: demo conformance test coverage no-coverage lint bench mutants go-mutants clients live libraries implementations package action gallery agentdojo programs reaching effects advisories agents servers corpus
.DELETE_ON_ERROR:

demo: .venv/ready
	! $(GATE) $(GALLERY)/closed_values_leaky.py
	! diff -u $(GALLERY)/closed_values_leaky.py $(GALLERY)/closed_values.py
	$(GATE) $(GALLERY)/closed_values.py

conformance: .venv/ready
	$(BIN)/oneturn run --strict -- $(BIN)/oneturn adapter --deadline

test: .venv/ready
	$(BIN)/python -m compileall -q reference conformance/oneturn_conformance
	$(PYTEST) -q --numprocesses 2 --dist worksteal -m 'not slow'

# `test` then runs measured too.
coverage: PYTEST = $(BIN)/coverage run -m pytest
coverage: no-coverage test
	$(PYTEST) -q --numprocesses 3 --dist worksteal -m slow
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report --include 'reference/*' --fail-under 100
	$(BIN)/coverage report --include 'conformance/*' --fail-under 95

no-coverage: .venv/ready
	$(BIN)/coverage erase

lint: build/venv/ready
	$(MORE)/ruff check .
	$(MORE)/ruff format --check .
	$(MORE)/mypy
	$(MORE)/lint-imports --no-logo

bench: .venv/ready build/venv/ready build/frameworks/ready build/aimock/ready
	cd tests/adoption && npm ci --no-audit --no-fund --ignore-scripts
	$(BIN)/python -m compileall -q reference conformance/oneturn_conformance
	missed=; for each in benchmarks/*.py; do $(BIN)/python $$each || missed="$$missed $$each"; done; \
	test -z "$$missed" || { echo "Missed a target:$$missed"; exit 1; }

mutants: build/venv/ready
	MUTANTS_EVERY=$(MUTANTS_EVERY) $(MORE)/python tests/mutants/mutate.py

go-mutants: build/venv/ready
	$(MORE)/python tests/mutants/go/mutate_go.py --every $(GO_MUTANTS_EVERY)

clients: build/venv/ready
	$(MORE)/pytest -q tests/sdk tests/gate/capture/python_hook

live: build/venv/ready build/smollm.gguf $(LLAMA_SERVER)
	LLAMA_SERVER=$(LLAMA_SERVER) LLAMA_MODEL=build/smollm.gguf $(MORE)/pytest -q -s tests/live

libraries: .venv/ready
	$(BIN)/python tests/libraries/check.py --every $(LIBRARIES_EVERY)

gallery: .venv/ready
	cd $(GALLERY) && npm ci --no-audit --no-fund && npm run build
	$(BIN)/pytest -q --numprocesses 2 tests/gallery

agentdojo: .venv/ready build/agentdojo/ready
	AGENTDOJO_EVERY=$(AGENTDOJO_EVERY) $(BIN)/pytest -q -rP --numprocesses 2 tests/agentdojo

programs: .venv/ready
	PROGRAMS=$(PROGRAMS) $(BIN)/pytest -q --numprocesses 2 tests/gate/explore/test_flow_generated.py tests/gate/explore/test_flow_agents.py tests/gate/explore/test_flow_guards.py

corpus: .venv/ready
	$(BIN)/pytest -q --numprocesses 2 --dist worksteal tests/corpus

reaching: .venv/ready
	cd tests/reaching/node && npm ci --no-audit --no-fund --ignore-scripts
	CHECKS=$(CHECKS) REACHING_EVERY=$(REACHING_EVERY) $(BIN)/pytest -q --numprocesses 2 --dist worksteal tests/reaching

effects: build/venv/ready build/databases/ready tests/effects/node_modules/ready
	EFFECTS_EVERY=$(EFFECTS_EVERY) PROGRAMS=$(PROGRAMS) $(MORE)/pytest -q --numprocesses 2 --dist worksteal tests/effects

advisories: .venv/ready
	ADVISORIES=$(ADVISORIES) $(BIN)/pytest -q --numprocesses 2 tests/advisories

agents: .venv/ready build/frameworks/ready tests/agents/node_modules/ready
	AGENTS_EVERY=$(AGENTS_EVERY) $(BIN)/pytest -q --numprocesses 2 --dist worksteal tests/agents

servers: .venv/ready build/frameworks/ready tests/servers/node_modules/ready
	$(BIN)/pytest -q --numprocesses 2 tests/servers
	PATH="$$PATH:$(abspath build/frameworks/bin)" $(BIN)/pytest -q tests/gate/runners/test_warm.py -k uv

implementations: .venv/ready
	cargo build --locked --quiet --manifest-path $(RUST)/Cargo.toml --target-dir $(RUST)/target
	cd $(TYPESCRIPT) && npm ci --no-audit --no-fund && npm run build
	cd $(GO) && ! gofmt -l . | grep . && go vet ./... && go test -count=1 . -strict
	$(BIN)/pytest -q tests/porting
	cd $(GO) && go build -o $(abspath build/go-adapter) ./cmd/adapter
	ONETURN=$(BIN)/oneturn FUZZ_SECONDS=$(FUZZ_SECONDS) sh conformance/adapters/check.sh

package:
	PYTHON=$(PYTHON) sh .ci/package.sh

action: $(ACTIONLINT_BIN)/actionlint
	PATH="$(abspath $(ACTIONLINT_BIN)):$$PATH" actionlint
	$(ACTIONLINT_BIN)/shellcheck .github/action/gate.sh conformance/adapters/check.sh tests/adoption/walk.sh .ci/*

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# A second environment, so that no model client is ever within reach of `make test`.
build/venv/ready: pyproject.toml tests/requirements.txt
	$(PYTHON) -m venv build/venv
	$(MORE)/pip install --quiet --editable '.[dev,openai,anthropic]' --requirement tests/requirements.txt
	touch $@

build/agentdojo/ready: tests/agentdojo/requirements.txt
	$(PYTHON) -m venv build/agentdojo
	build/agentdojo/bin/pip install --quiet --requirement $<
	touch $@

build/frameworks/ready: tests/agents/requirements.txt
	$(PYTHON) -m venv build/frameworks
	build/frameworks/bin/pip install --quiet --requirement $<
	touch $@

build/databases/ready:
	micromamba create --yes --quiet --prefix $(abspath build/databases) --channel conda-forge postgresql mysql-server
	touch $@

%/node_modules/ready: %/package-lock.json
	cd $* && npm ci --no-audit --no-fund
	touch $@

build/aimock/ready:
	npm install --prefix build/aimock --no-audit --no-fund --ignore-scripts @copilotkit/aimock@1.44.0
	touch $@

build/smollm.gguf: tests/live/convert.py | build/venv/ready
	HF_HUB_DISABLE_TELEMETRY=1 $(MORE)/python $< $@

build/llama/bin/llama-server:
	micromamba create --yes --quiet --prefix $(abspath build/llama) --channel conda-forge 'llama.cpp=*=cpu*'

build/actionlint/bin/actionlint:
	micromamba create --yes --quiet --prefix $(abspath build/actionlint) --channel conda-forge actionlint shellcheck
