---
# Each test starts a node of its own. POOLNET_LAB_RELEASE chooses its Debian.
scenario:
  test_sequence:
    - verify
    - destroy
