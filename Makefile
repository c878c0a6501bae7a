# Tools live outside the tree, where the daemon's unprivileged account can read them.
ifeq ($(shell id -u),0)
POOLNET_TOOLS ?= /var/cache/poolnet-dev
else
POOLNET_TOOLS ?= $(HOME)/.cache/poolnet-dev
endif
PYTHON ?= python3
PYTEST_WORKERS ?= 2
VENV := $(POOLNET_TOOLS)/venv-$(firstword $(shell cksum requirements-dev.txt))
TEST_TOOLS := $$(grep -E '^(cryptography|hypothesis|molecule|msgspec|pytest)' requirements-dev.txt)
# Those versions need a later Python than 3.9.
TEST_TOOLS_2.14 := cryptography hypothesis pytest pytest-timeout pytest-xdist
LAB := PYTHONPATH=collections:molecule python -m lab
# The longest first. Labs mostly wait, so several run side by side.
SCENARIOS := black-holes sites faults watch-faults watch everyday cloud day-one field firewall layouts cures firewall-life verdicts \
	two-managers private-network ssl kerberos syslog ipv6 tokens swap tuning fleet upkeep firewall-callers upgrade
LABS ?= 3
SIDE_BY_SIDE := $(MAKE) --no-print-directory --keep-going --output-sync=target --jobs

# The matrix covers versions in pairs: an ansible-core with the controller's Python, and a node's
# Python with an HTCondor.
CORES := 2.14 2.16 newest
CORE_PYTHON_2.14 := 3.9
CORE_PYTHON_2.16 := 3.11
CORE_PYTHON_newest := 3.13
CORE_LAB_newest := POOLNET_LAB_HTCONDOR=25 POOLNET_LAB_ORDER=reverse
NODE_PYTHONS := 3.9 3.12
NODE_HTCONDOR_3.9 := 23
NODE_HTCONDOR_3.12 := 24
HTCONDOR_23 := 23.0.3
HTCONDOR_24 := 24.12.4
HTCONDOR_25 := 25.7.2

export POOLNET_TOOLS
export PATH := $(VENV)/bin:$(PATH)
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/collections

.PHONY: help demo lab-play lab-down test lint unit test-daemon molecule molecule-all daemon bench fuzz docs
.PHONY: test-browser picture browser-tools bench-daemon bench-logs bench-health bench-collector bench-scale
.PHONY: health bench-watch vm bench-firewall bench-gate bench-rollout
.PHONY: campaign campaign-replay campaign-check campaign-tools rehearse rehearsal-check
.PHONY: lint-python quick dist test-playbooks test-tools test-artifacts lab-image test-package sanity test-matrix lab-core-2.14
.PHONY: venv lab-tools daemon-tools package-tools

help:
	@sed -n 's/^\([a-z%-]*\):.*## /\1\t/p' Makefile | expand -t 15

demo: venv lab-tools ## Take over a busy pool in containers, give it back, and count the harm
	@$(LAB) demo

lab-play: venv ## Run a playbook on that pool: PLAY=smoke, and any ARGS
	ansible-playbook -i .lab/lab/hosts.ini playbooks/$(or $(PLAY),site).yml $(ARGS)

lab-down: venv ## Stop the pool in containers
	@$(LAB) down

dist: ## Build the collection's tarball into dist/
	@command -v ansible-galaxy > /dev/null || $(MAKE) venv
	tools/dist dist

quick: lint-python unit ## For daily work: the Python linters, the unit tests and the recorded faults

test: ## Run everything that CI runs
	$(MAKE) venv
	$(SIDE_BY_SIDE) 2 test-artifacts lint PYTEST_WORKERS=0
	$(MAKE) test-daemon
	$(SIDE_BY_SIDE) 3 molecule test-playbooks unit PYTEST_WORKERS=0

test-tools:
	@tools/install-packages nftables iptables
	$(MAKE) --jobs 1 package-tools daemon-tools browser-tools lab-image

# The linters take one core for about as long.
test-artifacts: test-tools
	$(MAKE) --jobs 1 test-package test-browser

lint: lint-python ## ruff, import-linter, mypy, the generated files and ansible-lint
	ansible-lint --offline --profile production < /dev/null

lint-python: venv
	ruff check .
	lint-imports --no-logo
	ruff format --check .
	mypy
	mypy tools/*.py tools/install-conda
	python tools/generate.py --check

unit: venv ## The tests that need neither HTCondor nor containers
	@tools/install-packages nftables iptables
	pytest -q -n $(PYTEST_WORKERS) tests/unit tests/replay tests/campaign tests/rehearsal

test-playbooks: venv ## The playbooks and roles under the real Ansible, on simulated nodes
	pytest -q -n $(PYTEST_WORKERS) tests/playbooks

test-package: venv package-tools ## The tarball, the sanity tests that run offline, and ansible-doc
	pytest -q -n $(PYTEST_WORKERS) tests/package

sanity: venv ## Every test of ansible-test sanity; it downloads its tools
	@tools/install-packages shellcheck
	tools/sanity $(ARGS) < /dev/null

test-daemon: venv daemon-tools ## The daemon beside stock, on the oldest and the newest Python
	pytest -q -n 2 tests/daemon

test-browser: venv browser-tools ## The health page in headless Chromium
	pytest -q tests/browser

molecule: venv lab-tools ## Molecule's default scenario
	molecule test < /dev/null

molecule-all: lab-image ## Every scenario, LABS at a time; molecule-NAME runs one
	$(SIDE_BY_SIDE) $(LABS) $(SCENARIOS:%=molecule-%) molecule

vm: venv ## A pool on a virtual machine: a real kernel, reboots and SELinux
	@tools/install-packages mmdebstrap debian-archive-keyring e2fsprogs iproute2 netcat-openbsd \
		openssh-client qemu-system-x86
	molecule test --scenario-name vm < /dev/null

CAMPAIGN := POOLNET_LAB_NAME=$(or $(POOLNET_LAB_NAME),campaign) PYTHONPATH=collections:molecule
REHEARSAL := POOLNET_LAB_NAME=$(or $(POOLNET_LAB_NAME),rehearsal) PYTHONPATH=collections:molecule

campaign: campaign-tools ## Random faults, and a score: SEED=n, and any NODES, MINUTES or PRODUCT
	@$(if $(SEED),,$(error Give SEED, a number that is not in molecule/campaign/seeds.txt))
	@$(CAMPAIGN) python -m campaign run $(SEED) $(NODES:%=--nodes=%) $(MINUTES:%=--minutes=%) \
		$(PRODUCT:%=--product=%) $(ARGS) < /dev/null

campaign-replay: venv ## Score this tree's engine on a campaign's RECORDING
	@$(CAMPAIGN) python -m campaign replay $(RECORDING) $(ARGS)

campaign-check: campaign-tools
	$(CAMPAIGN) pytest -q tests/campaign/in_the_lab.py

rehearse: venv lab-tools ## Take over and give back a pool made from your own configuration: SITE=folder
	@$(if $(SITE),,$(error Give SITE, a folder as in docs/rehearsal.md))
	@tools/install-packages iproute2
	@$(REHEARSAL) python -m rehearsal "$$SITE" $(ARGS) < /dev/null

rehearsal-check: venv lab-tools
	@tools/install-packages iproute2
	$(REHEARSAL) pytest -q tests/rehearsal/in_the_lab.py $(ARGS)

campaign-tools: venv lab-tools
	@tools/install-packages iproute2 vde-switch vde-wirefilter

# Each lab has a name, and a folder for Molecule, of its own.
IN_ITS_OWN_LAB = POOLNET_LAB_NAME=$(subst .,,$(@:molecule-%=%)) MOLECULE_EPHEMERAL_DIRECTORY=$(CURDIR)/.ansible/$@

molecule-%: venv lab-tools
	$(IN_ITS_OWN_LAB) molecule test --scenario-name $* < /dev/null

# With the stock daemon where the scenario lets us choose, since 23 has ours.
on-25-%: venv lab-tools
	$(IN_ITS_OWN_LAB) POOLNET_LAB_HTCONDOR=25 POOLNET_LAB_DAEMON=stock \
		molecule test --scenario-name $* < /dev/null

on-bullseye on-bookworm: on-%: venv lab-tools
	$(IN_ITS_OWN_LAB) POOLNET_LAB_RELEASE=$* molecule test --scenario-name firewall-life < /dev/null

test-matrix: lab-image ## Every scenario and every supported version
	POOLNET_LAB_HTCONDOR=25 $(LAB) image
	for release in bullseye bookworm; do POOLNET_LAB_RELEASE=$$release $(LAB) image || exit; done
	$(MAKE) $(NODE_PYTHONS:%=test-node-%) $(CORES:%=unit-core-%)
	$(SIDE_BY_SIDE) $(LABS) on-25-sites on-25-faults on-25-black-holes $(SCENARIOS:%=molecule-%) on-25-swap \
		on-bullseye on-bookworm $(CORES:%=lab-core-%)

test-node-%: venv daemon-tools ## Node code on Python 3.9 or 3.12, beside one HTCondor
	@$(if $(NODE_HTCONDOR_$*),,$(error Choose a Python from $(NODE_PYTHONS)))
	@tools/install-packages nftables iptables
	@tools/install-conda $(POOLNET_TOOLS)/htcondor-$(NODE_HTCONDOR_$*) \
		htcondor-utils=$(HTCONDOR_$(NODE_HTCONDOR_$*))
	@tools/install-conda $(POOLNET_TOOLS)/python-$* python=$*
	@tools/install-venv $(POOLNET_TOOLS)/node-$* $(POOLNET_TOOLS)/python-$*/bin/python \
		ansible-core hypothesis pytest pytest-timeout
	$(POOLNET_TOOLS)/node-$*/bin/pytest -q tests/unit/plugins/module_utils
	POOLNET_PYTHONS=$* POOLNET_HTCONDOR=$(NODE_HTCONDOR_$*) pytest -q -n 2 tests/daemon

test-core-%: ## The controller's tests, and a pool, on that ansible-core
	$(MAKE) unit-core-$* lab-core-$*

lab-core-%: lab-tools
	PATH="$(POOLNET_TOOLS)/core-$*/bin:$$PATH" $(CORE_LAB_$*) $(IN_ITS_OWN_LAB) molecule test < /dev/null

# No Molecule that reads our scenarios runs on 2.14.
lab-core-2.14: lab-tools
	export $(IN_ITS_OWN_LAB); trap '$(LAB) down' EXIT; $(LAB) up && for play in site health remove; do \
		ANSIBLE_PRIVATE_ROLE_VARS=true $(POOLNET_TOOLS)/core-2.14/bin/ansible-playbook \
		-i .lab/$$POOLNET_LAB_NAME/hosts.ini playbooks/$$play.yml < /dev/null || exit; done

unit-core-%: package-tools ## The controller's tests on ansible-core 2.14, 2.16 or newest
	@$(if $(CORE_PYTHON_$*),,$(error Choose an ansible-core from $(CORES)))
	@tools/install-packages nftables iptables
	@tools/install-conda $(POOLNET_TOOLS)/python-$(CORE_PYTHON_$*) python=$(CORE_PYTHON_$*)
	@tools/install-venv $(POOLNET_TOOLS)/core-$* $(POOLNET_TOOLS)/python-$(CORE_PYTHON_$*)/bin/python \
		$(if $(filter newest,$*),ansible-core,ansible-core~=$*.0) $(or $(TEST_TOOLS_$*),$(TEST_TOOLS))
	@$(if $(filter newest,$*),$(POOLNET_TOOLS)/core-$*/bin/pip install --quiet --upgrade ansible-core)
	@$(POOLNET_TOOLS)/core-$*/bin/pip freeze | grep ansible-core
	PATH="$(POOLNET_TOOLS)/core-$*/bin:$$PATH" pytest -q -n $(PYTEST_WORKERS) \
		tests/unit/plugins/plugin_utils tests/playbooks tests/package

docs: venv ## Write the roles' defaults, specs and READMEs, docs/variables.md, and the table of findings
	python tools/generate.py

picture: browser-tools ## Photograph the health page of the pool that make demo left
	$(MAKE) lab-play PLAY=health ARGS="-e pool_health_since=10m -e pool_health_fail_on=never -e pool_health_report_folder=$(CURDIR)/.lab"
	PYTHONPATH=tests python -m browser.picture .lab/pool-health.html docs/images/health.png

health: ## Build dist/poolnet-health
	$(PYTHON) -m plugins.plugin_utils._health_file dist/poolnet-health

daemon: ## Build dist/poolnet-shared-port
	$(PYTHON) -m plugins.plugin_utils._daemon_file dist/poolnet-shared-port

bench: bench-daemon bench-logs bench-health bench-collector bench-firewall bench-watch bench-gate bench-scale bench-rollout ## Every benchmark; bench-NAME runs one

bench-daemon: venv daemon-tools
	@tools/install-packages gcc libc6-dev
	PYTHONPATH=collections:tests python -m benchmarks

bench-logs: venv
	PYTHONPATH=collections:tests python -m benchmarks.logs

bench-health: venv lab-tools
	PYTHONPATH=collections:molecule:tests python -m benchmarks.health

bench-collector: venv lab-tools
	PYTHONPATH=collections:molecule:tests python -m benchmarks.collector

bench-watch: venv lab-tools
	PYTHONPATH=collections:molecule:tests python -m benchmarks.watch $(ARGS)

bench-gate: venv lab-tools
	PYTHONPATH=collections:molecule:tests python -m benchmarks.gate $(MINUTES:%=--minutes=%)

bench-rollout: campaign-tools
	$(CAMPAIGN):tests python -m benchmarks.rollout $(NODES:%=--nodes=%) < /dev/null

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

lab-image: venv lab-tools
	$(LAB) image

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
	@tools/unpack-program $(POOLNET_TOOLS)/promtool promtool prometheus
