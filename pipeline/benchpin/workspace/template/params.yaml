# The pins and recipes of this release. `benchpin pin` and `benchpin add` edit it and keep the comments.
format_version: 1

version: "3.0.0"
max_file_bytes: 5000000  # holds for every file of the release; 5MB and 5 MiB work too

sources:
  tau2:
    url: https://github.com/sierra-research/tau2-bench
    ref: voice-user-sim-v1.0
    commit: "17e07b1da2bbc0cadfddeea36412686e0604127b"
    license: MIT
  eva:
    url: https://github.com/ServiceNow/eva
    ref: "0.1.3"
    commit: "58637852d0694b34b26630dc78c104dfc6dc5fd5"
    license: MIT
  eva_2:
    url: https://github.com/ServiceNow/eva
    ref: "2.0.0"
    commit: "e0e60cd3a719e8d70636f505de713701073ef947"
    license: MIT
  eva_bench:
    type: hub
    url: https://huggingface.co/datasets/ServiceNow-AI/eva-bench
    commit: "ab189dd1d0e834d205239e1493c089d0e95f7dda"
    license: MIT
    license_from: eva_2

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
      - {from: data/tau2/user_simulator/*.md, to: user_simulator/, optional: true}

  tau2_retail:
    family: tau2
    source: tau2
    files:
      - from: data/tau2/domains/retail/db.json
      - from: data/tau2/domains/retail/policy.md
      - from: data/tau2/domains/retail/split_tasks.json
      - from: data/tau2/domains/retail/tasks.json
      - from: data/tau2/domains/retail/tasks_voice.json
      - {from: data/tau2/user_simulator/*.md, to: user_simulator/, optional: true}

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
      - {from: data/tau2/domains/telecom/*_solo.md, optional: true}
      - {from: data/tau2/user_simulator/*.md, to: user_simulator/, optional: true}

  eva_airline:
    family: eva
    source: eva
    files:
      - from: data/airline_scenarios/*.json
      - from: data/airline_dataset.jsonl
        to: eva_airline_dataset.jsonl
      - from: configs/agents/airline_agent.yaml
        steps: [trim]  # as NeMo does; EVA's own prompts come from the copy in prompts/
      - {from: configs/user_behaviors.yaml, optional: true}
      - {from: configs/agents/airline_agent.yaml, to: prompts/, optional: true}
      - {from: configs/prompts/simulation.yaml, to: prompts/, optional: true}
    # NeMo writes these five classes by hand, under names of its own.
    hand_authored: ["1.1.2", "2.1.1", "3.1.3", "5.1.1", "7.2.1"]
    aliases:
      voluntary_date_change: "1.1.2"
      irrops_cancellation: "2.1.1"
      missed_flight_standby: "3.1.3"
      cancellation_refund: "5.1.1"
      escalation_edge_case: "7.2.1"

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
      - {from: configs/agents/itsm_agent.yaml, to: prompts/, optional: true}
      - {from: configs/prompts/simulation.yaml, to: prompts/, optional: true}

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
      - {from: configs/agents/medical_hr_agent.yaml, to: prompts/, optional: true}
      - {from: configs/prompts/simulation.yaml, to: prompts/, optional: true}

# Upstream's faults that ship unrepaired, so that scores stay comparable. Any other audit error stops the release.
accepted:
  tau2_airline:
    - rule: assertion-unknown-id
      scenario: "35"
      value: credit_card_907483
      at_most: 1
      reason: The card's id is one digit short. This assertion is not scored.
    - rule: cancellation-not-covered
      scenario: "39"
      value: MSJ4OA
      at_most: 1
      reason: The caller gives no reason that insurance covers, so an agent that follows the policy fails.
  tau2_retail:
    - rule: action-unknown-id
      scenario: ["2", "3", "4"]
      value: "6086499569"
      at_most: 1
      reason: A lookup that fails, and leaves the expected DB as it is (tau2-bench reports 89 and 499).
    - rule: impossible-write
      scenario: "64"
      value: "#W7464385"
      at_most: 1
      reason: The exchange fails on a pending order, so the expected DB lacks it (tau2-bench report 499).
    - rule: impossible-write
      scenario: "105"
      value: gift_card_7245904
      at_most: 1
      reason: The gift card is short, so the expected DB lacks the exchange (tau2-bench report 499).
    - rule: no-criteria
      scenario: "57"
      at_most: 1
      reason: Any agent that leaves the DB alone passes (tau2-bench report 384).
  eva_itsm:
    - rule: caller-unknown-id
      scenario: "33"
      value: REQ-SW-066666
      at_most: 1
      reason: The caller asks about a request that the DB does not hold.
    - rule: array-without-items
      file: itsm_agent.yaml
      value: [equipment_required, access_groups]
      at_most: 1
      reason: EVA tells the model that these lists hold objects, and its tools want text. `tool_schemas` does the same.
    - rule: required-marked-optional
      file: itsm_agent.yaml
      value: [current_asset_tag, laptop_os, laptop_size, monitor_size, duration_days, zone_code, floor_code, equipment_required]
      at_most: 1
      reason: EVA offers these to the model as required, so it may invent values. `tool_schemas` does the same.
