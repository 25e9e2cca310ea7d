name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      matrix:
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install axe-core, which checks the report's accessibility
        run: |
          npm install --prefix "$RUNNER_TEMP/axe" axe-core@4.14.1
          echo "BENCHPIN_TEST_AXE=$RUNNER_TEMP/axe/node_modules/axe-core/axe.min.js" >> "$GITHUB_ENV"
      - run: scripts/test --slow
      - run: scripts/lint
      - run: scripts/check-wheels
      - name: Rebuild from the pins and compare with fixtures.lock
        run: .venv/bin/benchpin check --recorded
      - name: Prove a release with only what an auditor installs
        run: |
          .venv/bin/benchpin init "$RUNNER_TEMP/sample" --sample
          (PATH="$PWD/.venv/bin:$PATH" && cd "$RUNNER_TEMP/sample" && dvc repro)
          scripts/verify --strict "$RUNNER_TEMP"/sample/data/dist/*.whl

  # The tests need Linux. On the others, this is what a new user does.
  first-run:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: scripts/repro --sample
        if: runner.os == 'macOS'
      - run: python -m pip install --requirement requirements.txt .
      - name: Build the sample, and prove it as a folder, a tarball and a wheel
        run: |
          benchpin init "$RUNNER_TEMP/sample" --sample
          cd "$RUNNER_TEMP/sample"
          dvc repro
          for release in data/fixtures data/dist/*.tar.gz data/dist/*.whl; do benchpin verify --strict "$release"; done
      - name: Rebuild from the pins and compare with fixtures.lock
        run: benchpin check --recorded
