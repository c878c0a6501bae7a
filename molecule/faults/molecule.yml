---
scenario:
  test_sequence:
    - create
    - verify tests/stock
    - side_effect
    - converge
    - verify tests/ours
    - verify tests/cured
    - destroy
