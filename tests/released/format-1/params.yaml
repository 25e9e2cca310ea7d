# The pins and recipes of this release. `benchpin pin` and `benchpin add` edit it and keep the comments.
format_version: 1

version: "1.0.0"
max_file_bytes: 60000  # holds for every file of the release; 5MB and 5 MiB work too

sources:
  tau2:
    url: https://sample.invalid/tau2
    ref: v1
    commit: "8835fc38dfa5b39f70d0fc147e444218b3ff220c"
    license: MIT
    checkout: sample-upstream/sample.invalid/tau2
  eva:
    url: https://sample.invalid/eva
    ref: v1
    commit: "208efaeec7542603184fec1cb45c0796864f8c91"
    license: MIT
    checkout: sample-upstream/sample.invalid/eva
  eva_2:
    url: https://sample.invalid/eva
    ref: v2
    commit: "9b7c0850ac1407fd36053832c2b31d6fe2924964"
    license: MIT
    checkout: sample-upstream/sample.invalid/eva
  eva_bench:
    type: hub
    url: https://sample.invalid/datasets/sample/eva-bench
    commit: "57b97f123301819fff2fcabb4a05ab57ea2afd7c"
    license: MIT
    license_from: eva_2
    checkout: sample-upstream/sample.invalid/datasets/sample/eva-bench
    ref: v1
  eva_multilingual:
    url: https://sample.invalid/eva
    checkout: sample-upstream/sample.invalid/eva
    ref: v3
    commit: "0cf67c2104621a9f47f2077a3db0b6dc4d37499e"
    license: MIT

routes:
  eva_records: eva_bench  # or eva_2, to take the records of eva_itsm and eva_medical_hr from git

domains:
  tau2_airline:
    family: tau2
    source: tau2
    files:
      - from: data/tau2/domains/airline/db.json
      - from: data/tau2/domains/airline/policy.md
      - from: data/tau2/domains/airline/split_tasks.json
      - from: data/tau2/domains/airline/tasks.json
      - from: data/tau2/domains/airline/tasks_voice.json

  tau2_retail:
    family: tau2
    source: tau2
    files:
      - from: data/tau2/domains/retail/db.json
      - from: data/tau2/domains/retail/policy.md
      - from: data/tau2/domains/retail/split_tasks.json
      - from: data/tau2/domains/retail/tasks.json
      - from: data/tau2/domains/retail/tasks_voice.json

  tau2_telecom:
    family: tau2
    source: tau2
    files:
      - from: data/tau2/domains/telecom/db.toml
        steps: [toml, {materialize: {model: tau2-telecom-db}}]
      - from: data/tau2/domains/telecom/user_db.toml
        steps: [toml, {materialize: {model: tau2-telecom-user-db}}]
      - from: data/tau2/domains/telecom/main_policy.md
      - from: data/tau2/domains/telecom/tech_support_manual.md
      - from: data/tau2/domains/telecom/tech_support_workflow.md
      - from: data/tau2/domains/telecom/split_tasks.json
      - from: data/tau2/domains/telecom/tasks.json
        with: {splits: data/tau2/domains/telecom/split_tasks.json}
        steps: [{keep-split: {split: base}}]
      - from: data/tau2/domains/telecom/tasks_voice.json
        with: {splits: data/tau2/domains/telecom/split_tasks.json}
        steps: [{keep-split: {split: base}}]

  eva_airline:
    family: eva
    source: eva
    files:
      - from: data/airline_scenarios/*.json
      - from: data/airline_dataset.jsonl
        to: eva_airline_dataset.jsonl
      - from: configs/agents/airline_agent.yaml
        steps: [trim]  # as NeMo does; the raw file would change every agent prompt
    # NeMo writes these five classes by hand, under names of its own.
    hand_authored: ["1.1.2"]
    aliases:
      voluntary_date_change: "1.1.2"

  eva_itsm:
    family: eva
    source: eva_2
    files:
      - {route: eva_records, source: eva_bench, config: itsm, steps: [eva-rows]}
      - {route: eva_records, from: data/itsm_scenarios/*.json}
      - {route: eva_records, from: data/itsm_dataset.jsonl, to: eva_itsm_dataset.jsonl}
      - from: configs/agents/itsm_agent.yaml
        steps: [trim]
      - from: configs/user_behaviors.yaml

  eva_medical_hr:
    family: eva
    source: eva_2
    files:
      - {route: eva_records, source: eva_bench, config: medical, steps: [eva-rows]}
      - {route: eva_records, from: data/medical_hr_scenarios/*.json}
      - {route: eva_records, from: data/medical_hr_dataset.jsonl, to: eva_medical_hr_dataset.jsonl}
      - from: configs/agents/medical_hr_agent.yaml
        steps: [trim]
      - from: configs/user_behaviors.yaml

# Upstream's faults that ship unrepaired, so that scores stay comparable. Any other audit error stops the release.
accepted:
  tau2_retail:
    - rule: action-unknown-id
      scenario: "2"
      value: "7000000009"
      reason: The sample's one planted fault.
