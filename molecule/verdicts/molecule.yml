---
scenario:
  test_sequence:
    - destroy
    - create
    - side_effect
    - verify
    - destroy
