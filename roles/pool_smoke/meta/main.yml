---
galaxy_info:
  author: The poolnet.htcondor maintainers
  description: Prove handoffs along the paths that a pool needs
  license: GPL-3.0-or-later
  min_ansible_version: '2.14'
dependencies: []
