---
# Enterprise Linux 9 ships it.
supported_ansible_also: ["2.14"]
# Its first line must be exactly `#cloud-config`.
exclude_paths: [docs/examples/cloud-init.yml]
