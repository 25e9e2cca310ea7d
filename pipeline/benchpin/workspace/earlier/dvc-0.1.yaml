vars:
  # What stands for the code of benchpin. When it changes, every stage runs again.
  - code: requirements.txt

stages:
  pull:
    foreach: ${domains}
    do:
      cmd: benchpin pull ${key}
      deps:
        - ${code}
      params:
        - sources
        - routes
        - domains.${key}
      outs:
        - data/upstream/${key}

  build:
    foreach: ${domains}
    do:
      cmd: benchpin build ${key}
      deps:
        - ${code}
        - extensions
        - data/upstream/${key}
      params:
        - max_file_bytes
        - domains.${key}
      outs:
        - data/fixtures/${key}
        - data/receipts/${key}.json

  # The receipts hold the digest of every fixture, so from here on they stand for the fixtures.
  audit:
    cmd: benchpin audit
    deps:
      - ${code}
      - data/receipts
    params:
      - domains
      - accepted
    outs:
      - data/reports/audit.json

  scaffold:
    cmd: benchpin scaffold
    deps:
      - ${code}
      - data/receipts
    params:
      - domains
    outs:
      - data/scenarios

  document:
    cmd: benchpin document
    deps:
      - ${code}
      - data/receipts
      - data/reports/audit.json
      - data/scenarios
    params:
      - version
    outs:
      - data/fixtures/manifest.json
      - data/fixtures/README.md
      - data/fixtures/THIRD_PARTY_NOTICES.md
      - data/fixtures/provenance
    metrics:
      - data/metrics.json

  report:
    cmd: benchpin report
    deps:
      - ${code}
      - data/fixtures/manifest.json
      - data/reports/audit.json
    outs:
      - data/reports/index.html

  publish:
    cmd: benchpin publish
    deps:
      - ${code}
      - data/fixtures/manifest.json
      - data/reports/audit.json
    outs:
      - data/dist/eval-fixtures-${version}.tar.gz
      - data/dist/eval_fixtures-${version}-py3-none-any.whl
      - data/dist/eval-fixtures-${version}.intoto.json
      - data/dist/croissant.json
      - data/dist/SHA256SUMS

artifacts:
  eval-fixtures:
    type: dataset
    desc: The data root, with its manifest and proofs.
    path: data/dist/eval-fixtures-${version}.tar.gz
  eval-fixtures-wheel:
    type: dataset
    desc: The same data with the eval_fixtures library.
    path: data/dist/eval_fixtures-${version}-py3-none-any.whl
