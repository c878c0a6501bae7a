---
galaxy_info:
  author: The poolnet.htcondor maintainers
  description: Size ports, backlogs and descriptors for the workload
  license: GPL-3.0-or-later
  min_ansible_version: '2.14'
dependencies: []
