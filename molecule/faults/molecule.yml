---
scenario:
  test_sequence:
    - create
    - verify tests/stock
    - converge
    - verify tests/ours
    - destroy
