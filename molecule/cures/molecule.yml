---
scenario:
  test_sequence:
    - create
    - side_effect
    - converge
    - verify
    - destroy
