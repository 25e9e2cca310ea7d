"""A harness that uses every public name of eval_fixtures, written against benchpin 0.1.0."""

import eval_fixtures as f
from eval_fixtures.scenarios.eva_airline.group_1x import EvaAirline112

print(f.list_domains(), (f.get_eval_data_root() / "manifest.json").is_file())
for name in f.list_scenarios():
    s = f.get_scenario(name)
    assert isinstance(s, f.Scenario) and s.policy in s.get_agent_prompt() and s.user_task.goal in s.get_user_prompt()
    for side in ("user", "agent"):
        for part, kind in {
            "persona": f.Persona,
            "task": f.Task,
            "actions": f.Actions,
            "resources": f.Resources,
        }.items():
            assert isinstance(getattr(s, f"{side}_{part}"), kind)
        assert f.VOICE_ALPHANUMERIC_RULE in getattr(s, f"{side}_actions").guidelines
        state = {}
        s.setup_shared_state(state, side)
        print(side, sorted(state), state and f.get_dict_hash(f.resolve_shared_state(state)["db"])[:12])
    print(
        s.name, s.domain, s.upstream_id, s.description, s.language, s.max_duration, s.success_signals, list(s.record)
    )
    assert all(isinstance(issue, f.KnownIssue) for issue in s.known_issues + s.domain_issues)
    if isinstance(s, f.EvaScenario):
        print(s.current_date, f.get_dict_hash(s.expected_scenario_db)[:12], s.tools)
    elif isinstance(s, f.Tau2Scenario):
        print(s.gold_actions, s.env_assertions, s.nl_assertions, s.initialization_actions)
        print([s.get_document(key) for key in s.list_documents()])
        print([s.get_prompt_template(key) for key in s.list_prompt_templates()])
    else:
        print(s.get_user_prompt(), s.get_agent_prompt())


class Grumpy(EvaAirline112):
    name = "grumpy"
    user_persona = f.Persona("grumpy caller", accent="flat")


[issue] = f.get_scenario("tau2_retail__2").known_issues
print(issue == f.KnownIssue(issue.rule, issue.message, issue.reason), issue.rule, issue.reason)
print(Grumpy().upstream_id, "grumpy caller" in Grumpy().get_user_prompt(), f.list_scenarios("tau2_retail"))
print(list(f.load_db_artifact("tau2_airline/db")), issubclass(f.FixtureError, ValueError))
try:
    f.get_scenario("tau2_retial__0")
except f.UnknownNameError as error:
    print(isinstance(error, KeyError), error)
try:
    f.load_db_artifact("tau2_airline/nothing")
except FileNotFoundError:
    print("no such DB")
