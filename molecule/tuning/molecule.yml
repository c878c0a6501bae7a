---
scenario:
  test_sequence:
    - destroy
    - create
    - verify
    - destroy
verifier:
  options:
    capture: "no"
