---
# The tests start a pool of their own.
scenario:
  test_sequence:
    - verify
    - destroy
