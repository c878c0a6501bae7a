---
# The tests start and stop the virtual machine.
scenario:
  test_sequence:
    - verify
