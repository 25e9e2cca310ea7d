# `benchpin init` writes this file, and `benchpin upgrade` brings it up to date.
stages:
  # This stage writes a digest of all that goes into each of the others, so that a change reruns just the stages that
  # it touches. builder.lock stands for the code that DVC cannot see: benchpin, plugins, and what they import.
  fingerprint:
    cmd: benchpin fingerprint
    deps:
      - builder.lock
      - extensions
      - patches
      - pipeline/benchpin  # This checkout builds with its own code.
    params:
      - params.yaml:
    outs:
      - data/fingerprints

  # It stands above `pull`, so that DVC builds each domain before it pulls the next, whose server may be down.
  build:
    foreach: ${domains}
    do:
      cmd: benchpin build ${key}
      deps:
        - data/fingerprints/build/${key}
        - data/upstream/${key}
      outs:
        - data/fixtures/${key}
        - data/receipts/${key}.json

  pull:
    foreach: ${domains}
    do:
      cmd: benchpin pull ${key}
      deps:
        - data/fingerprints/pull/${key}
      outs:
        - data/upstream/${key}

  # The receipts hold the digest of every fixture, so from here on they stand for the fixtures.
  audit:
    cmd: benchpin audit
    deps:
      - data/fingerprints/audit
      - data/receipts
    outs:
      - data/reports/audit.json

  scaffold:
    cmd: benchpin scaffold
    deps:
      - data/fingerprints/scaffold
      - data/receipts
    outs:
      - data/scenarios

  document:
    cmd: benchpin document
    deps:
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
      - data/fixtures/manifest.json
      - data/reports/audit.json
    outs:
      - data/reports/index.html

  publish:
    cmd: benchpin publish
    deps:
      - data/fixtures/manifest.json
      - data/reports/audit.json
    outs:
      - data/dist/eval-fixtures-${version}.tar.gz
      - data/dist/eval_fixtures-${version}-py3-none-any.whl
      - data/dist/eval-fixtures-${version}.sources.zip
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
    desc: The same data with its Python library.
    path: data/dist/eval_fixtures-${version}-py3-none-any.whl
  eval-fixtures-sources:
    type: dataset
    desc: The upstream files that the release was built from.
    path: data/dist/eval-fixtures-${version}.sources.zip
