---
scenario:
  test_sequence:
    - destroy
    - create
    - converge
    - verify
    - destroy
