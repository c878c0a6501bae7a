---
scenario:
  test_sequence:
    - create
    - verify tests/untouched
    - converge
    - idempotence
    - verify tests/converged
    - destroy
