---
scenario:
  test_sequence:
    - destroy
    - create
    - verify tests/stock
    - side_effect
    - converge
    - verify tests/ours
    - verify tests/cured
    - destroy
