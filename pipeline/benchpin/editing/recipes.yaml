# What `benchpin add` offers besides the domains of template/params.yaml.
sources:
  eva_multilingual:
    url: https://github.com/ServiceNow/eva
    commit: "997ae977d942f67d67e9a778c93f5a27258cf7b9"
    license: MIT

domains:
  tau2_banking:
    family: tau2
    source: tau2
    files:
      - from: data/tau2/domains/banking_knowledge/tasks/*.json
        to: tasks.json
        steps: [collect]
      # Upstream does not read this copy. It ships so that the audit can say where it is stale.
      - from: data/tau2/domains/banking_knowledge/tasks.json
        to: tasks_copy.json
      - from: data/tau2/domains/banking_knowledge/tasks_voice.json
      - from: data/tau2/domains/banking_knowledge/db.json
      - from: data/tau2/domains/banking_knowledge/documents/*.json
        to: documents/
      - from: data/tau2/domains/banking_knowledge/prompts/**/*.md
        to: prompts/
    scenarios: {policy: prompts/classic_rag.md}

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
  eva_itsm:
    family: eva
    source: eva_multilingual
    files:
      - from: data/itsm_dataset.json
        with: {databases: data/itsm_scenarios/*.json, aliases: data/itsm_aliases/*.json}
        steps: [eva-language]
      - from: configs/agents/itsm_agent.yaml
        steps: [trim]
  eva_medical_hr:
    family: eva
    source: eva_multilingual
    files:
      - from: data/medical_hr_dataset.json
        with: {databases: data/medical_hr_scenarios/*.json, aliases: data/medical_hr_aliases/*.json}
        steps: [eva-language]
      - from: configs/agents/medical_hr_agent.yaml
        steps: [trim]

accepted:
  tau2_banking:
    - rule: task-copies-disagree
      scenario:
        - task_027
        - task_046
        - task_048
        - task_056
        - task_061
        - task_062
        - task_081
        - task_083
        - task_084
        - task_085
        - task_088
        - task_102
      reason: Upstream's tasks.json is stale. The scenarios come from tasks/ (tau2-bench reports 385 and 478).
    - rule: unknown-key
      scenario: task_091
      value: persoca
      reason: A misspelling of persona. Its value is null, so nothing is lost.
    - rule: unknown-key
      scenario: [task_058, task_059]
      value: [users, accounts]
      reason: The records stand outside agent_data, so they are not applied. The DB has them already.
    - rule: template-residue
      file:
        - documents/doc_bank_accounts_bank_accounts_(general)_005.json
        - documents/doc_bank_accounts_bank_accounts_(general)_006.json
        - documents/doc_bank_accounts_bank_accounts_(general)_007.json
        - documents/doc_bank_accounts_bank_accounts_(general)_008.json
        - documents/doc_business_checking_accounts_beige_012.json
        - documents/doc_business_checking_accounts_true_blue_002.json
        - documents/doc_business_credit_cards_business_platinum_rewards_card_012.json
        - documents/doc_credit_cards_credit_card_account_logistics_005.json
        - documents/doc_credit_cards_diamond_elite_card_007.json
        - documents/doc_credit_cards_gold_rewards_card_001.json
        - documents/doc_credit_cards_gold_rewards_card_005.json
        - documents/doc_credit_cards_platinum_rewards_card_003.json
        - documents/doc_credit_cards_platinum_rewards_card_007.json
        - documents/doc_savings_accounts_silver_account_002.json
      reason: The agent reads these slips as upstream wrote them (tau2-bench reports 410 and 414).
