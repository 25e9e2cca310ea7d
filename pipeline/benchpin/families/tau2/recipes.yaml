# What `benchpin add` offers of tau2-bench, besides the domains of the default params.yaml.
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
      - {from: data/tau2/user_simulator/*.md, to: user_simulator/, optional: true}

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
      at_most: 1
      reason: Upstream's tasks.json is stale. The scenarios come from tasks/ (tau2-bench reports 385 and 478).
    - rule: unknown-key
      scenario: task_091
      value: persoca
      at_most: 1
      reason: A misspelling of persona. Its value is null, so nothing is lost.
    - rule: unknown-key
      scenario: [task_058, task_059]
      value: users
      at_most: 1
      reason: The records stand outside agent_data, so they are not applied. The DB has them already.
    - rule: unknown-key
      scenario: [task_058, task_059]
      value: accounts
      at_most: 1
      reason: The records stand outside agent_data, so they are not applied. The DB has them already.
    - rule: template-residue
      file:
        - documents/doc_bank_accounts_bank_accounts_(general)_005.json
        - documents/doc_bank_accounts_bank_accounts_(general)_006.json
        - documents/doc_bank_accounts_bank_accounts_(general)_007.json
        - documents/doc_bank_accounts_bank_accounts_(general)_008.json
      value: $180 days
      at_most: 1
      reason: The agent reads these slips as upstream wrote them (tau2-bench reports 410 and 414).
    - rule: template-residue
      file:
        - documents/doc_bank_accounts_bank_accounts_(general)_006.json
        - documents/doc_bank_accounts_bank_accounts_(general)_007.json
        - documents/doc_bank_accounts_bank_accounts_(general)_008.json
      value: $270 days
      at_most: 1
      reason: The agent reads these slips as upstream wrote them (tau2-bench reports 410 and 414).
    - rule: template-residue
      file: documents/doc_bank_accounts_bank_accounts_(general)_008.json
      value: $120 days
      at_most: 1
      reason: The agent reads these slips as upstream wrote them (tau2-bench reports 410 and 414).
    - rule: template-residue
      file: documents/doc_business_checking_accounts_beige_012.json
      value: $120 days
      at_most: 4
      reason: The agent reads these slips as upstream wrote them (tau2-bench reports 410 and 414).
    - rule: template-residue
      file:
        - documents/doc_business_checking_accounts_true_blue_002.json
        - documents/doc_credit_cards_credit_card_account_logistics_005.json
      value: $120 days
      at_most: 2
      reason: The agent reads these slips as upstream wrote them (tau2-bench reports 410 and 414).
    - rule: template-residue
      file:
        - documents/doc_business_credit_cards_business_platinum_rewards_card_012.json
        - documents/doc_credit_cards_platinum_rewards_card_003.json
        - documents/doc_credit_cards_platinum_rewards_card_007.json
      value: $135 days
      at_most: 1
      reason: The agent reads these slips as upstream wrote them (tau2-bench reports 410 and 414).
    - rule: template-residue
      file: documents/doc_credit_cards_diamond_elite_card_007.json
      value: $150 days
      at_most: 1
      reason: The agent reads these slips as upstream wrote them (tau2-bench reports 410 and 414).
    - rule: template-residue
      file: documents/doc_credit_cards_gold_rewards_card_001.json
      value: $105 days
      at_most: 3
      reason: The agent reads these slips as upstream wrote them (tau2-bench reports 410 and 414).
    - rule: template-residue
      file: documents/doc_credit_cards_gold_rewards_card_005.json
      value: $105 days
      at_most: 1
      reason: The agent reads these slips as upstream wrote them (tau2-bench reports 410 and 414).
    - rule: template-residue
      file: documents/doc_savings_accounts_silver_account_002.json
      value: '[[linked_checking_apy_bonus]]'
      at_most: 2
      reason: The agent reads these slips as upstream wrote them (tau2-bench reports 410 and 414).
    - rule: unlocked-never-called
      scenario:
        - task_077
        - task_078
        - task_079
        - task_080
        - task_081
        - task_082
        - task_084
        - task_085
        - task_086
      value: get_all_user_accounts_by_user_id_3847
      at_most: 1
      reason: An agent that makes these lookups fails (tau2-bench reports 370 and 402). v1.0.1 mends it.
    - rule: unlocked-never-called
      scenario: [task_077, task_080, task_081, task_082, task_084, task_085, task_086]
      value: get_debit_cards_by_account_id_7823
      at_most: 1
      reason: An agent that makes these lookups fails (tau2-bench reports 370 and 402). v1.0.1 mends it.
    - rule: unlocked-never-called
      scenario: [task_082, task_084]
      value: get_bank_account_transactions_9173
      at_most: 1
      reason: An agent that makes these lookups fails (tau2-bench reports 370 and 402). v1.0.1 mends it.
    - rule: plain-tool-unlocked
      scenario: task_077
      value: get_credit_card_accounts_by_user
      at_most: 1
      reason: The unlock fails, and leaves the expected DB as it is.
    - rule: user-lacks-tool
      scenario: task_053
      value: call_discoverable_user_tool
      at_most: 1
      reason: The simulated user cannot make its call, so no agent can pass. v1.0.1 mends it.
    - rule: title-contradicts-body
      file: documents/doc_credit_cards_platinum_rewards_card_002.json
      value: "4%"
      at_most: 1
      reason: The body says 10%, so the agent may quote either rate (tau2-bench report 388).
  sample_of_0.1:
    - rule: wrong-argument
      scenario: "1"
      value: update_reservation_baggages
      reason: The sample of benchpin 0.1 left out arguments that the real tool needs.
    - rule: unexpected-shape
      file: db.json
      reason: The sample of benchpin 0.1 left out fields that the real tools need, so it has no answer key.

# A workspace cannot have accepted the findings of a rule that is newer than itself. Where a domain reads all of these
# blobs, `benchpin upgrade` writes the acceptances of that name for these rules.
inherited:
  tau2_airline:
    blobs: [c6a1e817aa9102c5822e83affb3595acbc312701, ea4ff5e3f5e3d97ca391846a6e8dd9eb3437dc80]
    rules: [cancellation-not-covered]
  tau2_banking:
    blobs: [2dd5df6b2407fb05b7d8677aef8d5c35b214f36c, 58ce0c6d43dbe4f10bf6f7e4b621e17b88a70326]
    rules: [unlocked-never-called, plain-tool-unlocked, user-lacks-tool, title-contradicts-body]
  sample_of_0.1:
    blobs: [72a9ca4eb907188f3eb7c2c1f28b107511fec315, c18d3cbffea1050d3d72eb5c499930d11ebfecff]
    rules: [wrong-argument, unexpected-shape]
