---
namespace: poolnet
name: htcondor
version: 0.4.0
readme: README.md
authors:
  - The poolnet.htcondor maintainers
description: Shared port daemon, firewall rules and network tuning for HTCondor pools
license:
  - GPL-3.0-or-later
tags:
  - htcondor
  - linux
  - networking
  - firewall
repository: https://example.org/poolnet/htcondor
# `make dist` takes tracked files alone. This list is for an install from a clone or a git URL.
# `manifest` would need distlib, which ansible-core does not bring.
build_ignore:
  # For development
  - ".*"
  - "*/.*"
  - Makefile
  - collections
  - dist
  - molecule
  - playbooks/collections
  - pyproject.toml
  - requirements-dev.txt
  - site.yml
  - tests
  - tools
  # What the manual has you write, and what the playbooks write
  - "*.cfg"
  - "*.ini"
  - "*group_vars"
  - "*host_vars"
  - "*pool-*"
  - "hosts*"
  - "inventory*"
  - pool.yml
  - slice
  - ticket
