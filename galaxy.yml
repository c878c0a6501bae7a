---
namespace: poolnet
name: htcondor
version: 0.1.0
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
build_ignore:
  - .*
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
