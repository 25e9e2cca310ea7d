name: fixtures

on:
  push:
    branches: ["**"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    working-directory: .

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: See that the workspace is ready
        run: |
          grep -q '^[^#]*benchpin' requirements.txt || { echo "Say in requirements.txt where benchpin is installed from."; exit 1; }
          test -f fixtures.lock || { echo "Run 'benchpin check --record', and commit fixtures.lock."; exit 1; }
      - run: pip install -r requirements.txt
      - name: Rebuild from the pins and compare with fixtures.lock
        run: benchpin check
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
      - name: Build the release, and prove every file of it
        run: |
          dvc repro publish
          benchpin verify --strict --allow-code data/dist/*.whl
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
