"""Which runs `score` pools as one experiment, and which it sets apart."""

import json

import pytest
from benchpin.families.tau2 import models
from benchpin.runtime.benchmarks.tau2.recorded import LOADED_KEYS, changed_fields
from benchpin.runtime.benchmarks.tau2.tasks import UNSCORED_FIELDS
from benchpin.runtime.runs.command import score_files
from benchpin.runtime.runs.text import describe
from support.runs import results, trials

pytestmark = pytest.mark.usefixtures("the_samples_data")


@pytest.fixture
def score(tmp_path):
    """Scores a file for each of these results, or lists of lines. Returns the airline's figures and the text."""

    def write_and_score(*contents):
        paths = [tmp_path / f"{position}.json" for position in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_text("\n".join(map(json.dumps, content if isinstance(content, list) else [content])))
        result = score_files(paths)
        return result["domains"]["tau2_airline"], describe(result)

    return write_and_score


def sitting(name, agent="llm_agent", llm="small", **info):
    saved = results()
    saved["info"] |= {"agent_info": {"implementation": agent, "llm": llm}, **info}
    for each in saved["simulations"]:
        each["id"] += name
    return saved


def under_policy(saved, policy):
    saved["info"]["environment_info"]["policy"] = policy
    return saved


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: sitting("b", "llm_agent_gt"), "shown the gold"),
        (lambda: sitting("b", "llm_agent_solo"), "solo mode"),
        (lambda: under_policy(sitting("b"), "Cancel anything."), "another policy"),
    ],
)
def test_another_kind_of_run_has_only_figures_of_its_own(score, make, reason):
    figures, text = score(make())
    [apart] = figures["apart"]
    assert (figures["pass_k"], figures["interval"], figures["passed"]) == ({}, None, 0)
    assert (apart["runs"], apart["pass_k"]) == (3, {"1": 1}) and reason in apart["reasons"][0]
    assert "no run counts" in text and reason in text
    figures, _ = score(make(), sitting("a"))
    assert (figures["pass_k"], figures["passed"], len(figures["apart"])) == ({"1": 1}, 3, 1)


def test_runs_that_tau2_scored_as_another_task_are_not_judged(score):
    saved = sitting("a")
    first = [{"action": action} for action in saved["tasks"][0]["evaluation_criteria"]["actions"]]
    none = {"info": {"action": {"note": "No actions to evaluate"}}}
    for each, recorded in zip(
        saved["simulations"], ({"action_checks": first}, none, {"action_checks": first}), strict=True
    ):
        each["reward_info"] |= recorded
    figures, text = score(saved)
    assert (figures["passed"], figures["apart"][0]["undecided"]) == (1, 2) and "as another task" in text


def test_a_log_that_was_emptied_does_not_pass_a_run_that_tau2_failed(score):
    saved = sitting("a")
    saved["simulations"][2] |= {"messages": [], "reward_info": {"reward": 0.0}}
    assert score(saved)[0]["undecided"] == 1


def test_a_runs_own_policy_outranks_the_files_and_white_space_is_no_difference(score):
    saved = sitting("a")
    under_policy(saved, saved["info"]["environment_info"]["policy"].replace(" ", "\r\n "))
    saved["simulations"][0]["policy"] = "Cancel anything."
    figures, _ = score(saved)
    assert (figures["passed"], figures["apart"][0]["runs"], figures["other_policy"]) == (2, 1, True)


def test_the_sittings_of_one_experiment_are_pooled(score):
    second = sitting("b", seed=2, git_commit="def", num_trials=2, speech_complexity=None)
    second["simulations"][0]["messages"] = []
    figures, _ = score(sitting("a", seed=1, git_commit="abc", num_trials=1), second)
    assert figures["pass_k"] == pytest.approx({"1": 5 / 6, "2": 2 / 3})
    assert (len(figures["files"]), figures["apart"]) == (2, [])
    assert score(trials(0, "+"), trials(0, "-"))[0]["pass_k"] == {"1": 0.5, "2": 0}


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: sitting("b", llm="secret"), "they differ in agent_info.llm"),
        (lambda: sitting("b", max_steps=10), "they differ in max_steps"),
        (lambda: sitting("b", user_info={"llm": "secret"}), "they differ in user_info"),
        (lambda: trials(0, "+"), "JSON Lines do not say"),
    ],
)
def test_another_experiment_is_not_pooled(score, make, reason):
    figures, text = score(sitting("a"), make())
    assert (figures["pass_k"], figures["passed"], len(figures["apart"])) == ({"1": 1}, 3, 1)
    assert reason in text and "secret" not in text


def test_runs_that_are_set_apart_are_pooled_only_with_their_like(score):
    figures, _ = score(*(sitting(name, "llm_agent_solo", llm) for name, llm in zip("abc", "xxy", strict=True)))
    assert [group["runs"] for group in figures["apart"]] == [6, 3]


@pytest.mark.parametrize(
    ("again", "repeated"),
    [({}, 1), ({"id": "later"}, 1), ({"id": "later", "trial": 1}, 0), ({"id": "later", "seed": 7}, 0)],
)
def test_a_trial_counts_once(score, again, repeated):
    saved = sitting("a")
    saved["simulations"].append(saved["simulations"][0] | again)
    figures, text = score(saved)
    assert (figures["passed"], figures["repeated"]) == (4 - repeated, repeated)
    assert ("they repeat a trial" in text) is bool(repeated)


def test_a_trial_that_was_run_again_after_an_infrastructure_error_counts(score):
    saved = sitting("a")
    lost = saved["simulations"][0] | {"id": "lost", "termination_reason": "infrastructure_error"}
    figures, _ = score(saved | {"simulations": [lost, *saved["simulations"]]})
    assert (figures["passed"], figures["repeated"], figures["left_out"]) == (3, 0, 1)


def test_a_file_that_is_given_twice_counts_once(score):
    for content, count in ((sitting("a"), 3), (trials(0, "++"), 2)):
        figures, _ = score(content, content)
        assert (figures["passed"], figures["repeated"]) == (count, count)
    assert score([line | {"trial": 0} for line in trials(0, "++")])[0]["repeated"] == 1


@pytest.mark.parametrize(
    ("agent", "change", "versions"),
    [
        ("llm_agent", {"ticket": "Other."}, 0),
        ("llm_agent_solo", {"ticket": "Other."}, 1),
        ("llm_agent", {"user_scenario": {"instructions": "Other."}}, 1),
        ("llm_agent_solo", {"user_scenario": {"instructions": "Other."}}, 0),
    ],
)
def test_a_version_depends_on_what_the_prompts_were_made_from(score, agent, change, versions):
    saved = sitting("a", agent)
    saved["tasks"][0] |= change
    assert score(saved)[0]["other_version"] == versions


@pytest.mark.parametrize(("agent", "versions"), [("llm_agent", 0), ("llm_agent_gt", 1)])
def test_a_read_in_the_gold_matters_only_to_an_agent_that_is_shown_it(score, agent, versions):
    saved = sitting("a", agent)
    saved["tasks"][0]["evaluation_criteria"]["actions"].append({"name": "list_all_airports", "arguments": {}})
    assert score(saved)[0]["other_version"] == versions


def task(arguments=None, **criteria):
    action = {"name": "book", "arguments": arguments or {"bags": 1}}
    return {
        "id": "1",
        "user_scenario": {"instructions": "Book."},
        "evaluation_criteria": {"actions": [action], **criteria},
    }


def set_up(**data):
    return task() | {"initial_state": {"initialization_data": data}}


@pytest.mark.parametrize(
    ("saved", "current", "changed"),
    [
        pytest.param(task() | {"description": "Old."}, task() | {"issues": ["New."]}, [], id="notes"),
        pytest.param(task(reward_basis=["DB", "COMMUNICATE"], nl_assertions=[]), task(), [], id="defaults"),
        pytest.param(task(env_assertions=[{"assert_value": True}]), task(env_assertions=[{}]), [], id="assert_value"),
        pytest.param(
            set_up(agent_data={"a": 1}, user_data=None), set_up(agent_data={"a": 1}), [], id="one side's data"
        ),
        pytest.param(task(), task(comunicate_info=["4"]), [], id="a key that tau2 drops"),
        pytest.param(set_up(agent_data=None), set_up(users={"a": 1}), [], id="only keys that tau2 drops"),
        pytest.param(task(), task(reward_basis=["NL_ASSERTION", "DB"]), [], id="one empty criterion for another"),
        pytest.param(task(nl_assertions=["Old."]), task(nl_assertions=["New."]), [], id="what is not scored"),
        pytest.param(task(communicate_info=["A", "b"]), task(communicate_info=["B", "a"]), [], id="order and case"),
        pytest.param(task(reward_basis=[]), task({"bags": 2}, reward_basis=[]), [], id="gold that is not scored"),
        pytest.param(task() | {"ticket": "Old."}, task() | {"ticket": "New."}, [], id="a ticket that no one read"),
        pytest.param(
            task(reward_basis=["DB", "ACTION"]), task(), ["evaluation_criteria.reward_basis"], id="less scored"
        ),
        pytest.param(task(actions=None), task(actions=[]), ["evaluation_criteria.actions"], id="null for []"),
        pytest.param(task({"bags": 1.0}), task(), ["evaluation_criteria.actions"], id="a float for an integer"),
        pytest.param(task(), task(communicate_info=["4"]), ["evaluation_criteria.communicate_info"], id="more to say"),
        pytest.param(task(), task({"bags": 1, "meal": None}), ["evaluation_criteria.actions"], id="one more argument"),
        pytest.param(task(), set_up(agent_data={"a": 1}), ["initial_state"], id="another seed"),
        pytest.param(
            task() | {"user_scenario": {"instructions": "Fly."}}, task(), ["user_scenario.instructions"], id="words"
        ),
    ],
)
def test_tasks_are_compared_by_meaning(saved, current, changed):
    assert changed_fields(saved, current, None, ["user_scenario"]) == changed


def test_the_runtime_knows_the_keys_of_a_task_that_the_audit_knows():
    schema = models.Task.model_json_schema()
    keys = {key for model in (schema, *schema["$defs"].values()) for key in model["properties"]}
    assert keys == LOADED_KEYS | {path.rpartition(".")[2] for path in UNSCORED_FIELDS}
