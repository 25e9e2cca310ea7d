"""A fork of tau2 takes one command."""

import json

import pytest
import yaml
from benchpin.runtime import get_scenario, list_scenarios
from benchpin.workspace.create import write_repository
from support.small_domains import task
from support.workspace import CHECKOUT, TAU2, assert_error, changed, upstream_files

RETAIL = f"{TAU2}/retail/tasks.json"


@pytest.fixture
def fork(tmp_path):
    """Makes a fork of the sample's tau2, whose retail task 2 is mended. A change of None deletes a file."""

    def make(changes=(), folder="tau2-checked"):
        files = upstream_files("tau2")
        files[RETAIL] = changed(RETAIL, files[RETAIL], lambda tasks: tasks[2]["evaluation_criteria"]["actions"].pop(0))
        files = {path: data for path, data in (files | dict(changes)).items() if data is not None}
        write_repository(tmp_path / folder, {"first": files, "second": files | {"NEWS": b"More."}})
        return f"../{folder}"

    return make


def test_a_url_gives_each_of_tau2s_domains_and_names_the_others(empty, fork):
    url = fork({f"{TAU2}/cabins/tasks.json": b"[]"})
    added = empty("add", url)
    assert "no shipped recipe reads them: the domains cabins" in added.err
    assert list(empty.params["domains"]) == [f"tau2_checked_{n}" for n in ("airline", "banking", "retail", "telecom")]
    assert not empty.params.get("accepted")  # The shipped ones are of faults that this fork lacks.
    empty.make()
    cancel = {"name": "cancel_reservation", "arguments": {"reservation_id": "RES001"}}
    assert get_scenario("tau2_checked_airline__0").score(tool_calls=[cancel]).passed
    assert_error(empty("add", url, code=2), "nothing was added")
    empty("add", "tau2_airline", "--url", url, "--name", "mine")
    assert_error(empty("add", "tau2_retail", "--url", url, "--name", "mine", code=2), "nothing was added")


def test_a_forks_own_domain_ships_by_the_recipe_in_the_manual(empty, fork):
    tasks = [task("Book a room.", ("book_room", {"room": "7"}))]
    hotel = {"tasks.json": json.dumps(tasks).encode(), "db.json": b'{"reservations": {}}', "policy.md": b"Be kind."}
    url = fork({f"{TAU2}/hotel/{name}": data for name, data in hotel.items()}, "tau2-fork")
    assert '"A fork of tau2"' in empty("add", url).err
    section = (CHECKOUT / "docs/reference/recipes.md").read_text().partition("## A fork of tau2")[2]
    empty.set("domains", yaml.safe_load(section.partition("```yaml")[2].partition("```")[0])["domains"])
    empty("pull")
    empty("build")
    empty("accept", "hotel", "unknown-domain", "--reason", "Ours.")
    empty.make()
    [name] = list_scenarios("hotel")
    booked = {"reservations": {"1": {"room": "7"}}}
    assert [get_scenario(name).score(db=db, expected_db=booked).passed for db in (booked, {})] == [True, False]


def test_a_fork_without_the_domain_says_which_it_has(empty, fork):
    url = fork({path: None for path in upstream_files("tau2") if TAU2 in path} | {f"{TAU2}/inn/tasks.json": b"[]"})
    assert_error(empty("add", url, code=2), "the domains inn", "family: tau2")
    assert_error(empty("add", "tau2_retail", "--url", url, code=2), "domains/retail", "it has: inn")


def test_one_recipe_stands_beside_upstreams_and_a_second_shares_its_pin(ws, fork):
    url = fork()
    first = ws("add", "tau2_retail", "--url", url, "--ref", "first", "--json").json
    second = ws("add", "tau2_airline", "--url", url, "--json").json
    assert (second["added"], second["commit"]) == (["tau2_checked_airline"], first["commit"])
    assert ws("add", "tau2_airline", "--url", url, "--name", "newest", "--json").json["commit"] != first["commit"]
    ws.make()
    assert {"tau2_retail", "tau2_checked_retail", "newest"} < ws.manifest["domains"].keys()


def test_a_fork_of_an_early_version_has_no_voices_and_no_splits(empty, fork):
    early = {path: None for path in upstream_files("tau2") if path.endswith(("tasks_voice.json", "split_tasks.json"))}
    added = empty("add", "tau2_telecom", "--url", fork(early), "--name", "phones")
    assert "phones: the fork has no split_tasks.json, tasks_voice.json" in added.err
    empty.make()
    assert len({get_scenario(name).upstream_id for name in list_scenarios("phones")}) == 3


def test_a_fault_that_the_fork_shares_with_upstream_is_accepted_and_its_own_is_told(empty, fork):
    def plant(tasks):
        tasks[2]["evaluation_criteria"]["actions"][0]["arguments"]["product_id"] = "6086499569"
        tasks[1]["evaluation_criteria"]["actions"][0]["arguments"]["order_id"] = "#W9"

    added = empty(
        "add", "tau2_retail", "--url", fork({RETAIL: changed(RETAIL, upstream_files("tau2")[RETAIL], plant)})
    )
    assert "the audit finds 1 error" in added.err
    [kept] = empty.params["accepted"]["tau2_checked_retail"]
    assert (kept["rule"], kept["scenario"]) == ("action-unknown-id", ["2"])


def test_what_cannot_be_added_is_an_error_and_nothing_is_written(ws, fork):
    url = fork({f"{TAU2}/airline/policy.md": None})
    before = (ws.root / "params.yaml").read_bytes()
    assert_error(ws("add", "tau2_airline", "--url", url, code=2), "policy.md")
    assert_error(ws("add", "eva_itsm", "--url", url, code=2), "tau2_airline")
    assert_error(ws("add", "tau2_retail", "--url", url, "--name", "tau2_retail", code=2), "another --name")
    assert_error(ws("add", "tau2_retail", "--url", url, "--name", "eva", code=2), "another --name")
    assert_error(ws("add", "tau2_retail", "--url", url, "--name", "My Fork", code=2), "My Fork")
    assert "--url goes with a RECIPE" in ws("add", "tau2_retail", "--url", url, "--path", "x", code=2).err
    assert (ws.root / "params.yaml").read_bytes() == before
