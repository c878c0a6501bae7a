---
# Enterprise Linux 9 ships it.
supported_ansible_also: ["2.14"]
