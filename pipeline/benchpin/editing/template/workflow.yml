name: fixtures

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install -r requirements.txt
      - name: Rebuild from the pins and compare with fixtures.lock
        run: benchpin check
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
