---
galaxy_info:
  author: The poolnet.htcondor maintainers
  description: Admit the pool to its ports, and record or refuse others
  license: GPL-3.0-or-later
  min_ansible_version: '2.14'
dependencies: []
