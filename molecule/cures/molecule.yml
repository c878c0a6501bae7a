---
scenario:
  test_sequence:
    - destroy
    - create
    - side_effect
    - converge
    - verify
    - destroy
