# Runs the main job on what the tests have only stand-ins for: Mathlib, unsorry, other versions of Lean, and macOS.
name: Real projects

on:
  workflow_dispatch:
  schedule:
    - cron: "41 4 * * 2"

permissions:
  contents: read

defaults:
  run:
    shell: bash # which sets pipefail

jobs:
  prove:
    name: ${{ matrix.project }} ${{ matrix.revision }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
        # Mathlib's tag has the oldest Lean that qedmesh supports, and its master the newest.
        revision: [v4.30.0, master, main]
        include:
          - { revision: v4.30.0, project: mathlib }
          - { revision: master, project: mathlib }
          - { revision: main, project: unsorry }
    env:
      REVISION: ${{ matrix.revision }}
      UNSORRY_SOLVER: qedmesh
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - name: Install qedmesh and elan
        run: |
          make install
          curl -sSfL https://raw.githubusercontent.com/leanprover/elan/master/elan-init.sh | sh -s -- -y --default-toolchain none
          printf '%s\n' "$(go env GOPATH)/bin" "$HOME/.elan/bin" >> "$GITHUB_PATH"

      - name: Make a project that uses Mathlib
        if: matrix.project == 'mathlib'
        run: |
          cp -R .github/weekly ../project
          cd ../project
          echo "rev = \"$REVISION\"" >> lakefile.toml
          echo .lake > .gitignore
          curl -sSfLO "https://raw.githubusercontent.com/leanprover-community/mathlib4/$REVISION/lean-toolchain"
          lake update
          lake exe cache get
          lake build
          git init -q
          git add .
          git -c user.name=qedmesh -c user.email=qedmesh@example.invalid commit -qm "Add goals"
      - name: Clone unsorry
        if: matrix.project == 'unsorry'
        run: |
          git clone --depth 1 --branch "$REVISION" https://github.com/agenticsnz/unsorry ../project
          cd ../project
          lake exe cache get

      - name: No part of the workers is left out
        working-directory: ../project
        run: |
          qedmesh doctor
          qedmesh doctor --json > "$RUNNER_TEMP/doctor.json"
          jq -e '[.findings[] | select(.name == "workers" or .name == "sandbox")] | length == 2 and all(.state == "ok")' "$RUNNER_TEMP/doctor.json"
      - name: Every Mathlib move passes its self-check
        if: matrix.project == 'mathlib'
        run: jq -e '[.findings[] | select(.name == "mathlib")] | length > 1 and all(.state == "ok")' "$RUNNER_TEMP/doctor.json"

      - name: Prove and apply
        working-directory: ../project
        run: |
          qedmesh goals
          qedmesh run --until-idle --alone --budget 5s
          qedmesh apply
          git --no-pager diff
      - name: Every goal is proved, and no linter objects
        if: matrix.project == 'mathlib'
        working-directory: ../project
        run: lake build --wfail
      - name: Some goal is proved, and the new modules build as in Gate A
        if: matrix.project == 'unsorry'
        working-directory: ../project
        run: |
          git ls-files --others --exclude-standard 'library/Unsorry/*.lean' | sed 's|^library/|+|; s|\.lean$||; s|/|.|g' > "$RUNNER_TEMP/modules"
          test -s "$RUNNER_TEMP/modules"
          xargs lake build --wfail < "$RUNNER_TEMP/modules"
