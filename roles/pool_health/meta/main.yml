---
galaxy_info:
  author: The poolnet.htcondor maintainers
  description: Diagnose every host and the paths between them, and write one report
  license: GPL-3.0-or-later
  min_ansible_version: '2.14'
dependencies: []
