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
# A clone may hold a user's inventory and reports under any name. `manifest` could list what to
# keep, but then installing from git would need distlib. So these patterns drop each name that does
# not begin as CHANGELOG.md, COPYING, README.md, docs, meta, playbooks, plugins or roles does.
build_ignore:
  - "[!CRdmpr]*"
  - C[!HO]*
  - R[!E]*
  - RE[!A]*
  - d[!o]*
  - doc[!s]*
  - m[!e]*
  - met[!a]*
  - meta[!/]*
  - p[!l]*
  - play[!b]*
  - playbook[!s]*
  - r[!o]*
  - ro[!l]*
  # Inside what is kept.
  - "*/.*"
  - "*~"
  - "*/pool-flows.*"
  - "*/pool-health.*"
  - playbooks/*_vars
  - playbooks/collections
  - playbooks/hosts*
