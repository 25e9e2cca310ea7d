"""A harness that uses what eval_fixtures gained in benchpin 0.2.0, written against that version."""

import pickle

import eval_fixtures as f


def seeded(scenario, side):
    state = {}
    scenario.setup_shared_state(state, side)
    return f.resolve_shared_state(state)["db"]


def tell(score):
    assert isinstance(score, f.Score) and all(isinstance(check, f.Check) for check in score.checks)
    print(score.passed, bool(score), [(check.name, check.verdict, check.passed) for check in score.checks])


print(f.list_scenarios("tau2_retail", sound=True), f.list_scenarios("tau2_airline", split="base"))
for name in f.list_scenarios():
    s = pickle.loads(pickle.dumps(f.get_scenario(name)))
    print(s.name, s.splits, sorted(s.files), sorted(s.voice), len(s.tool_schemas), len(s.messages))
    print([warning.rule for warning in s.warnings], type(s.input).__name__, type(s.expected).__name__)
    if isinstance(s, f.EvaScenario):
        tell(s.score(db=s.expected_scenario_db))
        tell(s.score(db=seeded(s, "agent")))
    elif s.domain in ("tau2_airline", "tau2_retail"):
        calls = [{"name": action["name"], "arguments": action["arguments"]} for action in s.gold_actions]
        tell(s.score(tool_calls=calls, said=["Done."], judge=lambda assertion: True))
        print(f.get_tau2_hash(s.expected_scenario_db)[:12])
    elif s.domain == "tau2_telecom":
        print([action["func_name"] for action in s.initialization_actions])
    elif s.domain == "cards":
        print(ascii(s.input), ascii(s.expected), s.messages[0]["role"])
print(ascii(f.load_data("cards/cards.jsonl")))
