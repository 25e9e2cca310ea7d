# What `benchpin add` offers of EVA, besides the domains of the default params.yaml.
sources:
  eva_multilingual:
    url: https://github.com/ServiceNow/eva
    commit: "997ae977d942f67d67e9a778c93f5a27258cf7b9"
    license: MIT

# The recipes for `--language`. The first rule names the file whose languages are offered.
translated:
  eva_airline:
    family: eva
    source: eva_multilingual
    files:
      - from: data/airline_dataset.json
        with: {databases: data/airline_scenarios/*.json, aliases: data/airline_aliases/*.json}
        steps: [eva-language]
      - from: configs/agents/airline_agent.yaml
        steps: [trim]
      - {from: configs/user_behaviors.yaml, optional: true}
      - {from: configs/agents/airline_agent.yaml, to: prompts/, optional: true}
      - {from: configs/prompts/simulation.yaml, to: prompts/, optional: true}
  eva_itsm:
    family: eva
    source: eva_multilingual
    files:
      - from: data/itsm_dataset.json
        with: {databases: data/itsm_scenarios/*.json, aliases: data/itsm_aliases/*.json}
        steps: [eva-language]
      - from: configs/agents/itsm_agent.yaml
        steps: [trim]
      - {from: configs/user_behaviors.yaml, optional: true}
      - {from: configs/agents/itsm_agent.yaml, to: prompts/, optional: true}
      - {from: configs/prompts/simulation.yaml, to: prompts/, optional: true}
  eva_medical_hr:
    family: eva
    source: eva_multilingual
    files:
      - from: data/medical_hr_dataset.json
        with: {databases: data/medical_hr_scenarios/*.json, aliases: data/medical_hr_aliases/*.json}
        steps: [eva-language]
      - from: configs/agents/medical_hr_agent.yaml
        steps: [trim]
      - {from: configs/user_behaviors.yaml, optional: true}
      - {from: configs/agents/medical_hr_agent.yaml, to: prompts/, optional: true}
      - {from: configs/prompts/simulation.yaml, to: prompts/, optional: true}

accepted:
  eva_itsm/translated:
    - rule: caller-unknown-id
      scenario: "33"
      value: REQ-SW-066666
      at_most: 1
      reason: The caller asks about a request that the DB does not hold.

# As in tau2's recipes.yaml.
inherited:
  eva_itsm:
    blobs: [9da217c0db5ae8ae60099f6598a43a091026cb1e]
    rules: [array-without-items, required-marked-optional]
