---
scenario:
  test_sequence:
    - destroy
    - create
    - verify tests/untouched
    - converge
    - idempotence
    - verify tests/converged
    - destroy
