---
# The test starts a pool of its own.
scenario:
  test_sequence:
    - verify
    - destroy
