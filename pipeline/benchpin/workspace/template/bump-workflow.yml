# Opens a pull request when upstream moves. The repository's settings must allow Actions to open pull requests.
name: bump

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: ${{ github.workflow_ref }}

defaults:
  run:
    working-directory: .

jobs:
  bump:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0  # The releases are tags.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install -r requirements.txt
      - name: Run `benchpin outdated` and `benchpin bump`, and open a pull request for each source
        run: benchpin propose
        env:
          GH_TOKEN: ${{ github.token }}
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
          # The last release is read from the DVC remote, or else built again from its tag. If an upgrade of benchpin has
          # changed what that builds, the job needs to read the remote. These are for S3; another kind takes its own.
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
