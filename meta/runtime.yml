---
requires_ansible: ">=2.14.0"
