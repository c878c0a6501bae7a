---
name: Test

"on":
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: 17 4 * * 1 # The newest ansible-core changes without us.

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  make:
    name: ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        target:
          - test
          - sanity
          - molecule-sites
          - molecule-faults
          - molecule-field
          - molecule-firewall
          - molecule-layouts
          - molecule-cures
          - molecule-firewall-life
          - molecule-verdicts
          - molecule-swap
          - molecule-tuning
          - molecule-fleet
          - molecule-upkeep
          - molecule-firewall-callers
          - molecule-upgrade
          - on-25-sites
          - on-25-faults
          - on-25-swap
          - on-bullseye
          - on-bookworm
          - test-core-2.14
          - test-core-2.16
          - test-core-newest
          - test-node-3.9
          - test-node-3.12
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          fetch-depth: 0 # Tests upgrade from the released commit.
      # The lab and the daemon's namespaces need root.
      - name: Run make
        env:
          TARGET: ${{ matrix.target }}
        run: |
          sudo git config --global --add safe.directory "$PWD"
          sudo env "PATH=$PATH" make "$TARGET"
