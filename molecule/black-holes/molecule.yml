---
# The tests start a pool of their own, at HTCondor's default timers.
scenario:
  test_sequence:
    - verify
    - destroy
