---
galaxy_info:
  author: The poolnet.htcondor maintainers
  description: Keep a record of the pool's network faults
  license: GPL-3.0-or-later
  min_ansible_version: '2.14'
dependencies: []
