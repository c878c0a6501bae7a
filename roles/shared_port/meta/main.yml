---
galaxy_info:
  author: The poolnet.htcondor maintainers
  description: Install the shared port daemon and swap it in
  license: GPL-3.0-or-later
  min_ansible_version: '2.14'
dependencies: []
