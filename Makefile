# Tools live outside the tree, where the daemon's unprivileged account can read them.
ifeq ($(shell id -u),0)
POOLNET_TOOLS ?= /var/cache/poolnet-dev
else
POOLNET_TOOLS ?= $(HOME)/.cache/poolnet-dev
endif
PYTHON ?= python3
VENV := $(POOLNET_TOOLS)/venv-$(firstword $(shell cksum requirements-dev.txt))
TEST_TOOLS := $$(grep -E '^(cryptography|hypothesis|molecule|pytest)' requirements-dev.txt)
# Those versions need a later Python than 3.9.
TEST_TOOLS_2.14 := cryptography hypothesis pytest pytest-timeout pytest-xdist
LAB := PYTHONPATH=molecule python -m lab
SCENARIOS := upkeep swap layouts sites upgrade firewall firewall-life firewall-callers tuning faults verdicts cures fleet

# The matrix. Each ansible-core has a Python for the controller, and each node's Python an HTCondor.
CORES := 2.14 2.16 2.19 newest
CORE_PYTHON_2.14 := 3.9
CORE_PYTHON_2.16 := 3.11
CORE_PYTHON_2.19 := 3.12
CORE_PYTHON_newest := 3.13
CORE_LAB_newest := POOLNET_LAB_HTCONDOR=25 POOLNET_LAB_ORDER=reverse
NODE_PYTHONS := 3.9 3.10 3.11 3.12 3.13
NODE_HTCONDOR_3.9 := 23
NODE_HTCONDOR_3.10 := 24
NODE_HTCONDOR_3.11 := 25
NODE_HTCONDOR_3.12 := 24
NODE_HTCONDOR_3.13 := 23
HTCONDOR_23 := 23.0.3
HTCONDOR_24 := 24.12.4
HTCONDOR_25 := 25.7.2

export POOLNET_TOOLS
export PATH := $(VENV)/bin:$(PATH)
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/collections

.NOTPARALLEL:
.PHONY: help demo lab-play lab-down test lint unit test-daemon molecule molecule-all daemon bench fuzz docs
.PHONY: test-browser picture browser-tools bench-daemon bench-logs bench-health bench-collector bench-scale
.PHONY: vm bench-firewall test-older-firewalls
.PHONY: test-package sanity test-matrix test-core-2.14 test-htcondor-25
.PHONY: venv lab-tools daemon-tools package-tools

help:
	@sed -n 's/^\([a-z%-]*\):.*## /\1\t/p' Makefile | expand -t 15

demo: venv lab-tools ## Take over a busy pool in containers, give it back, and count the harm
	@$(LAB) demo

lab-play: venv ## Run a playbook on that pool: PLAY=smoke, and any ARGS
	ansible-playbook -i .lab/lab/hosts.ini playbooks/$(or $(PLAY),site).yml $(ARGS)

lab-down: venv ## Stop the pool in containers
	@$(LAB) down

test: lint unit test-package test-daemon test-browser molecule ## Run everything that CI runs

lint: venv ## ruff, import-linter, mypy, the generated files and ansible-lint
	ruff check .
	lint-imports --no-logo
	ruff format --check .
	mypy
	mypy tools/*.py tools/install-conda
	python tools/generate.py --check
	python tools/galaxy_file.py --check
	ansible-lint --offline --profile production < /dev/null

unit: venv ## The tests that need neither HTCondor nor containers
	@tools/install-packages nftables iptables
	pytest -q -n 2 tests/unit

test-package: venv package-tools ## The tarball, the sanity tests that run offline, and ansible-doc
	pytest -q -n 2 tests/package

sanity: venv ## Every test of ansible-test sanity; it downloads its tools
	@tools/install-packages shellcheck
	tools/sanity $(ARGS) < /dev/null

test-daemon: venv daemon-tools ## The daemon beside stock, on the oldest and the newest Python
	pytest -q -n 2 tests/daemon

test-browser: venv browser-tools ## The health page in headless Chromium
	pytest -q tests/browser

molecule: venv lab-tools ## Molecule's default scenario
	molecule test < /dev/null

molecule-all: molecule $(SCENARIOS:%=molecule-%) ## Every scenario; molecule-NAME runs one

vm: venv ## A pool on a virtual machine: a real kernel, reboots and SELinux
	@tools/install-packages mmdebstrap debian-archive-keyring e2fsprogs iproute2 netcat-openbsd \
		openssh-client qemu-system-x86
	molecule test --scenario-name vm < /dev/null

molecule-%: venv lab-tools
	molecule test --scenario-name $* < /dev/null

test-matrix: $(NODE_PYTHONS:%=test-node-%) $(CORES:%=test-core-%) test-htcondor-25 test-older-firewalls ## Every supported version

test-htcondor-25: ## The swap, the layouts, the sites and the faults on HTCondor 25
	POOLNET_LAB_HTCONDOR=25 $(MAKE) molecule-swap molecule-layouts molecule-sites molecule-faults

test-older-firewalls: ## The firewall role on Debian 11 and 12
	POOLNET_LAB_RELEASE=bullseye $(MAKE) molecule-firewall molecule-firewall-life
	POOLNET_LAB_RELEASE=bookworm $(MAKE) molecule-firewall molecule-firewall-life

test-node-%: venv daemon-tools ## Node code on one Python, 3.9 to 3.13, beside one HTCondor
	@$(if $(NODE_HTCONDOR_$*),,$(error Choose a Python from $(NODE_PYTHONS)))
	@tools/install-packages nftables iptables
	@tools/install-conda $(POOLNET_TOOLS)/htcondor-$(NODE_HTCONDOR_$*) \
		htcondor-utils=$(HTCONDOR_$(NODE_HTCONDOR_$*))
	@tools/install-conda $(POOLNET_TOOLS)/python-$* python=$*
	@tools/install-venv $(POOLNET_TOOLS)/node-$* $(POOLNET_TOOLS)/python-$*/bin/python \
		ansible-core hypothesis pytest pytest-timeout
	$(POOLNET_TOOLS)/node-$*/bin/pytest -q tests/unit/plugins/module_utils
	POOLNET_PYTHONS=$* POOLNET_HTCONDOR=$(NODE_HTCONDOR_$*) pytest -q -n 2 tests/daemon

test-core-%: unit-core-% lab-tools ## unit-core-% and two scenarios on that ansible-core
	for scenario in default upkeep; do PATH="$(POOLNET_TOOLS)/core-$*/bin:$$PATH" $(CORE_LAB_$*) \
		molecule test --scenario-name $$scenario < /dev/null || exit; done

# No Molecule that reads our scenarios runs on 2.14.
test-core-2.14: unit-core-2.14 lab-tools
	trap '$(LAB) down' EXIT; $(LAB) up && for play in site health remove; do \
		ANSIBLE_PRIVATE_ROLE_VARS=true $(POOLNET_TOOLS)/core-2.14/bin/ansible-playbook \
		-i .lab/lab/hosts.ini playbooks/$$play.yml < /dev/null || exit; done

unit-core-%: package-tools ## The unit and package tests on ansible-core 2.14, 2.16, 2.19 or newest
	@$(if $(CORE_PYTHON_$*),,$(error Choose an ansible-core from $(CORES)))
	@tools/install-packages nftables iptables
	@tools/install-conda $(POOLNET_TOOLS)/python-$(CORE_PYTHON_$*) python=$(CORE_PYTHON_$*)
	@tools/install-venv $(POOLNET_TOOLS)/core-$* $(POOLNET_TOOLS)/python-$(CORE_PYTHON_$*)/bin/python \
		$(if $(filter newest,$*),ansible-core,ansible-core~=$*.0) $(or $(TEST_TOOLS_$*),$(TEST_TOOLS))
	@$(if $(filter newest,$*),$(POOLNET_TOOLS)/core-$*/bin/pip install --quiet --upgrade ansible-core)
	@$(POOLNET_TOOLS)/core-$*/bin/pip freeze | grep ansible-core
	PATH="$(POOLNET_TOOLS)/core-$*/bin:$$PATH" pytest -q -n 2 tests/unit tests/package

docs: venv ## Write the roles' defaults, specs and READMEs, docs/variables.md, and what galaxy.yml ships
	python tools/generate.py
	python tools/galaxy_file.py

picture: venv browser-tools ## Draw docs/images/health.png with the real rules and page
	PYTHONPATH=collections:tests python -m browser.picture docs/images/health.png

daemon: ## Build dist/poolnet-shared-port
	$(PYTHON) -m plugins.plugin_utils._daemon_file dist/poolnet-shared-port

bench: bench-daemon bench-logs bench-health bench-collector bench-firewall bench-scale ## Every benchmark; bench-NAME runs one

bench-daemon: venv daemon-tools
	@tools/install-packages gcc libc6-dev
	PYTHONPATH=collections:tests python -m benchmarks

bench-logs: venv
	PYTHONPATH=collections:tests python -m benchmarks.logs

bench-health: venv lab-tools
	PYTHONPATH=collections:molecule:tests python -m benchmarks.health

bench-collector: venv lab-tools
	PYTHONPATH=collections:molecule:tests python -m benchmarks.collector

bench-firewall: venv lab-tools
	PYTHONPATH=collections:molecule:tests python -m benchmarks.firewall

bench-scale: venv lab-tools
	pip install --quiet --upgrade --no-deps --no-compile --target $(POOLNET_TOOLS)/peers 'ansible~=12.0'
	PYTHONPATH=collections:molecule:tests python -m benchmarks.scale $(ARGS)

fuzz: venv ## Run atheris on each parser for a bounded time
	pip install --quiet 'atheris~=3.0'
	PYTHONPATH=collections:tests python -m fuzz

venv: $(VENV)/.installed

$(VENV)/.installed:
	@echo "Installing the Python tools into $(VENV)"
	@$(PYTHON) -c 'import ensurepip' 2> /dev/null || tools/install-packages python3-venv
	@$(PYTHON) -m venv $(VENV)
	@$(VENV)/bin/pip install --quiet --requirement requirements-dev.txt
	@touch $@

lab-tools:
	@tools/install-packages podman runc netavark iptables mmdebstrap debian-archive-keyring \
		openssh-client git

browser-tools:
	@command -v chromium > /dev/null && command -v chromedriver > /dev/null || \
		tools/install-packages chromium chromium-driver fonts-dejavu-core

package-tools: venv
	@tools/install-packages git
	@tools/install-venv $(POOLNET_TOOLS)/antsibull $(VENV)/bin/python 'antsibull-docs~=2.28'

daemon-tools: venv
	@tools/install-conda $(POOLNET_TOOLS)/htcondor-25 htcondor-utils=$(HTCONDOR_25)
	@tools/install-conda $(POOLNET_TOOLS)/python-oldest python=3.9
	@tools/install-conda $(POOLNET_TOOLS)/python-newest python=3.14
	@tools/install-packages iproute2 mount util-linux
	@tests/daemon/rig/install-promtool $(POOLNET_TOOLS)/promtool
