"""Defines tau2-bench's scenarios."""

from collections.abc import Iterator
from typing import Any

from ... import logs
from ...errors import UnknownNameError
from ...listing import Listing
from ...places import copied
from ...scenario import Scenario
from ...scoring import Check, Run
from . import airline, retail, scoring, telecom
from .caller import caller_prompt, guidelines_files
from .final_db import get_tau2_hash
from .model import Answer, with_changes
from .scoring import WORLDS, checks
from .tasks import actions_with_requestors

__all__ = ["Tau2Scenario", "get_tau2_hash"]

ANSWER_KEY = "answer_key.json"
SIMULATIONS = "data/simulations"
"""tau2 saves its results here, below the top of its checkout."""
SPLITS = "split_tasks.json"
VOICE = "tasks_voice.json"
_AS_TAU2_NAMES_THEM = {"banking_knowledge": "banking", "telecom-workflow": "telecom"}


class Tau2Scenario(Scenario):
    """Represents a scenario of tau2-bench.

    For airline and retail, its `score` needs the log: `messages`, or `tool_calls` and `said`. For telecom it also
    needs `db` and `user_db`, and for banking `db` and `expected_db`.
    """

    get_tau2_hash = staticmethod(get_tau2_hash)

    @property
    def gold_actions(self) -> list[dict[str, Any]]:
        """Returns the calls that solve the task, each with `name`, `arguments` and `requestor`."""
        return actions_with_requestors(self.record)

    @property
    def env_assertions(self) -> list[dict[str, Any]]:
        """Returns what must hold of the final DBs."""
        return self._field("evaluation_criteria.env_assertions") or []

    @property
    def nl_assertions(self) -> list[str]:
        """Returns what a judge must find true of the conversation, whether or not the task scores it."""
        return self._field("evaluation_criteria.nl_assertions") or []

    @property
    def initialization_actions(self) -> list[dict[str, Any]]:
        """Returns the calls that the harness must make on the seed DBs before the run."""
        return self._field("initial_state.initialization_actions") or []

    @property
    def expected_scenario_db(self) -> dict[str, Any] | None:
        """Returns the DB as the gold actions leave it, or None where the release has no answer key."""
        answer = self._answer()
        return None if answer is None else dict(copied(with_changes(answer.seed, answer.changes)))

    @property
    def input(self) -> Any:
        """Returns the task's `user_scenario`."""
        return self._field("user_scenario")

    @property
    def messages(self) -> list[dict[str, Any]]:
        """Returns no messages, since the simulated caller chooses its own first words."""
        return []

    @property
    def expected(self) -> Any:
        """Returns the task's `evaluation_criteria`."""
        return self._field("evaluation_criteria")

    @property
    def voice(self) -> dict[str, Any]:
        """Returns the task's entry in upstream's voice file."""
        if not self._store.exists(self._path(VOICE)):
            return {}
        return dict(copied(self._store.shared(self._path(VOICE))["configs"].get(self.upstream_id, {})))

    def list_documents(self) -> list[str]:
        """Returns the ids in the domain's knowledge base, if it has one."""
        return self._library_names("documents", ".json")

    def get_document(self, document_id: str) -> dict[str, Any]:
        """Returns the document with this id: its `id`, `title` and `content`."""
        if document_id not in self.list_documents():
            raise UnknownNameError("document", document_id, self.list_documents())
        return dict(self._store.load(self._path(f"documents/{document_id}.json")))

    def list_prompt_templates(self) -> list[str]:
        """Returns the names of upstream's templates for the agent's prompt, if it has any."""
        return self._library_names("prompts", ".md")

    def get_prompt_template(self, name: str) -> str:
        """Returns the text of the template with this name, with its slots unfilled."""
        if name not in self.list_prompt_templates():
            raise UnknownNameError("template", name, self.list_prompt_templates())
        return self._store.text(self._path(f"prompts/{name}.md"))

    def _templates(self, side: str) -> dict[str, str]:
        if side != "user":  # The frame of tau2's agent stands only in its code.
            return {}
        has_tools = self._listing.prompts["values"].get("caller_has_tools") and self._field("user_tools") != []
        return self._guidelines(has_tools=bool(has_tools))

    def _guidelines(self, *, has_tools: bool) -> dict[str, str]:
        def read() -> dict[str, str]:
            files = guidelines_files(has_tools=has_tools).items()
            listed = self._listing.prompts["files"]
            return {mode: self._store.text(self._path(file)) for mode, file in files if file in listed}

        return self._store.once(("guidelines", self.domain, has_tools), read)

    def _filled(self, side: str, template: str) -> str:
        return caller_prompt(template, self.input)

    def _checks(self, run: Run) -> Iterator[Check]:
        return checks(self._listing.record(self._entry), run, self._answer(), {} if run.db is None else self._seed())

    def _versions(self) -> dict[str, int]:
        versions = super()._versions() | {"logs": logs.VERSION, "tau2": scoring.VERSION}
        if self._index.get("answer_key"):
            tools = self._store.shared(self._path(self._index["answer_key"]))["tools"]
            versions[f"tau2-{tools}"] = {"airline": airline.VERSION, "retail": retail.VERSION}[tools]
        return versions | ({"tau2-telecom": telecom.VERSION} if self.env_assertions else {})

    @classmethod
    def _splits_of(cls, listing: Listing) -> dict[str, set[str]]:
        def gather() -> dict[str, set[str]]:
            store = listing.store
            path = listing.path(SPLITS)
            return {split: set(ids) for split, ids in store.load(path).items()} if store.exists(path) else {}

        return listing.store.once(("splits", listing.domain), gather)

    def _answer(self) -> Answer | None:
        if not self._index.get("answer_key"):
            return None
        key = self._store.shared(self._path(self._index["answer_key"]))
        if self.upstream_id not in key["tasks"]:
            return None
        return Answer(WORLDS[key["tools"]], self._seed(), key["tasks"][self.upstream_id]["changes"])

    def _library_names(self, folder: str, suffix: str) -> list[str]:
        names = (name.removeprefix(f"{folder}/") for name in self._index["library"] if name.startswith(f"{folder}/"))
        return [name.removesuffix(suffix) for name in names]


def short_name(given: str) -> str:
    return _AS_TAU2_NAMES_THEM.get(given, given)


def names_by_task(listing: Listing, given: str) -> dict[str, str]:
    """Maps upstream's ids to scenarios. tau2 takes telecom's second policy for a domain, `telecom-workflow`."""
    if given != "telecom-workflow":
        return listing.names_by_id
    return {entry["upstream_id"]: name for name, entry in listing.entries.items() if entry["policy"] == "workflow"}
