---
galaxy_info:
  author: The poolnet.htcondor maintainers
  description: Spread the collector's load, and give workers a broker
  license: GPL-3.0-or-later
  min_ansible_version: '2.14'
dependencies: []
