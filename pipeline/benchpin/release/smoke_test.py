"""Uses every scenario of a release as a harness would, before it is published."""

from collections.abc import Mapping
from typing import Any

from benchpin.build.data_root import DataRoot
from benchpin.errors import Mismatch
from benchpin.runtime import FixtureError, Scenario
from benchpin.runtime.catalog import domains_of, make_scenario, names_of
from benchpin.runtime.listing import Listing
from benchpin.runtime.loading import patched


def smoke_test(files: Mapping[str, bytes]) -> None:
    """Raises a Mismatch if a harness could not use one of the scenarios in these files."""
    store = DataRoot(files, "of the new release", strict=True)
    names_of(store)
    for domain in domains_of(store):
        seeded: set[str] = set()
        for name, entry in Listing.of(store, domain).entries.items():
            try:
                scenario = make_scenario(store, domain, name)
                _use(scenario)
                seeds = entry["seeds"]
                has_own_patch = any("patch" in seed for seed in seeds.values())
                if has_own_patch or repr(seeds) not in seeded:
                    seeded.add(repr(seeds))
                    _seed(scenario, store)
            except (FixtureError, LookupError, TypeError, UnicodeError) as error:
                cause = f"a harness could not use the scenario {name}: {error}"
                raise Mismatch(cause, file=domain, fix="correct the recipe's `scenarios`, or its family") from error


def _use(scenario: Scenario) -> None:
    for attribute in (
        "record",
        "input",
        "expected",
        "messages",
        "right_choices",
        "tool_schemas",
        "splits",
        "files",
        "voice",
    ):
        getattr(scenario, attribute)
    scenario.get_user_prompt()
    scenario.get_agent_prompt()
    scenario.score()


def _seed(scenario: Scenario, store: DataRoot) -> None:
    for side in ("agent", "user"):
        state: dict[str, Any] = {}
        scenario.setup_shared_state(state, side)
        if "db_path" in state:
            patched(store.shared_db(state["db_path"]), state.get("db_patch") or {})
