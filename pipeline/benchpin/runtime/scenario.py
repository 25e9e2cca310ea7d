"""One scenario: a view of an entry in its domain's `index.json` and of the files that the entry names."""

import json
from collections.abc import MutableMapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal

from .databases import FRAME_BYTES
from .prompts import VOICE_ALPHANUMERIC_RULE, Actions, Persona, Resources, Task, render_prompt
from .store import INDEX, Store, UnknownNameError, open_store

POLICY_SEPARATOR = "\n\n---\n\n"


@dataclass(frozen=True)
class KnownIssue:
    """A fault in upstream's data that the release ships unrepaired."""

    rule: str
    message: str
    reason: str


def read_index(store: Store, domain: str) -> dict[str, Any]:
    return store.versioned(f"{domain}/{INDEX}", store.shared(f"{domain}/{INDEX}"))


def value_at(value: Any, dotted: str) -> Any:
    """The value under a dotted path, or None."""
    for key in dotted.split(".") if dotted else []:
        value = value.get(key) if isinstance(value, dict) else None
    return value


class Scenario:
    """Every attribute is a fresh copy. A scenario stays with the data root that it was made under."""

    name: str
    domain: str
    upstream_id: str
    description: str = ""

    def __init__(self, domain: str = "", name: str = "", store: Store | None = None) -> None:
        self.domain = domain or self.domain
        self._store = store or open_store()
        self._index = read_index(self._store, self.domain)
        # A generated class names its scenario. A subclass may rename it, and keeps its data.
        names = [name] if name else [vars(cls)["name"] for cls in type(self).__mro__ if "name" in vars(cls)]
        entries = {entry["name"]: entry for entry in self._index["scenarios"]}
        found = next((entries[candidate] for candidate in names if candidate in entries), None)
        if found is None:
            raise UnknownNameError("scenario", name or self.name, entries)
        self._entry: dict[str, Any] = found
        self.name = names[0]
        self.upstream_id = found["upstream_id"]
        self.description = self.description or found["description"]
        self.language: str | None = self._index["language"]
        self.max_duration: int = self._index["max_duration"]
        self.success_signals: list[str] = list(found["success_signals"])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    @property
    def record(self) -> dict[str, Any]:
        """Upstream's own record of the task."""
        record: dict[str, Any] = self._field("")
        return record

    @property
    def policy(self) -> str:
        policy = self._index["policies"][self._entry["policy"]]
        if policy["text"] is not None:
            return str(policy["text"])
        texts = [self._store.text(f"{self.domain}/{file}") for file in policy["files"]]
        return texts[0] if len(texts) == 1 else POLICY_SEPARATOR.join(text.strip() for text in texts)

    @property
    def known_issues(self) -> list[KnownIssue]:
        """The accepted faults of this scenario."""
        return self._issues(self.upstream_id)

    @property
    def domain_issues(self) -> list[KnownIssue]:
        """The accepted faults of files that the whole domain shares."""
        return self._issues(None)

    @property
    def user_persona(self) -> Persona:
        return Persona(**self._part("user", "persona"))

    @property
    def user_task(self) -> Task:
        return Task(**self._part("user", "task"))

    @property
    def user_actions(self) -> Actions:
        return self._actions("user")

    @property
    def user_resources(self) -> Resources:
        return Resources(**self._part("user", "resources"))

    @property
    def agent_persona(self) -> Persona:
        return Persona(**self._part("agent", "persona"))

    @property
    def agent_task(self) -> Task:
        return Task(**self._part("agent", "task"))

    @property
    def agent_actions(self) -> Actions:
        return self._actions("agent")

    @property
    def agent_resources(self) -> Resources:
        tools = {tool["name"]: tool for tool in deepcopy(self._index["tools"])}
        return Resources(**self._part("agent", "resources"), tools=tools)

    def get_user_prompt(self) -> str:
        return render_prompt(self.user_persona, self.user_task, self.user_actions, self.user_resources)

    def get_agent_prompt(self) -> str:
        briefing = render_prompt(self.agent_persona, self.agent_task, self.agent_actions, self.agent_resources)
        return "\n\n".join(filter(None, [briefing, self.policy]))

    def setup_shared_state(self, state: MutableMapping[str, Any], side: Literal["agent", "user"]) -> None:
        """Seeds one side: `db` where it goes inline, else `db_path`, which `resolve_shared_state` loads."""
        if side not in ("agent", "user"):
            raise ValueError(f"side is {side!r}; it must be 'agent' or 'user'")
        seed = self._entry["seeds"].get(side)
        if seed is None:
            return
        for key in ("db", "db_path", "db_patch"):  # What an earlier scenario left would win over this seed.
            state.pop(key, None)
        path = f"{self.domain}/{seed['file']}"
        if seed.get("inline"):
            db = self._store.load_db(path)
            if len(json.dumps({"db": db})) <= FRAME_BYTES:
                state["db"] = db
                return
        state["db_path"] = path
        if "patch" in seed:
            state["db_patch"] = self._field(seed["patch"])

    def _issues(self, scenario: str | None) -> list[KnownIssue]:
        return [
            KnownIssue(issue["rule"], issue["message"], issue["reason"])
            for issue in (self._store.manifest or {}).get("known_issues", [])
            if (issue["domain"], issue["scenario"]) == (self.domain, scenario)
        ]

    def _part(self, side: str, part: str) -> dict[str, Any]:
        shared = self._index["agent"].get(part, {}) if side == "agent" else {}
        return deepcopy({**shared, **self._entry.get(side, {}).get(part, {})})

    def _actions(self, side: str) -> Actions:
        actions = Actions(**self._part(side, "actions"))
        actions.guidelines.insert(0, VOICE_ALPHANUMERIC_RULE)
        return actions

    def _field(self, dotted: str) -> Any:
        where = self._index["records"]
        name = f"{self.domain}/{where['file']}"
        for record in value_at(self._store.shared(name), where["at"]):
            if str(value_at(record, where["id"])) == self.upstream_id:
                return deepcopy(value_at(record, dotted))
        raise self._store.fault(name, f"has no record {self.upstream_id!r}")


class EvaScenario(Scenario):
    @property
    def current_date(self) -> str:
        return str(self._store.load_db(f"{self.domain}/{self._entry['seeds']['agent']['file']}")["_current_date"])

    @property
    def expected_scenario_db(self) -> dict[str, Any]:
        return dict(self._field("ground_truth.expected_scenario_db"))

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The tool specifications of the agent's YAML."""
        return list(self.agent_resources.tools.values())


class Tau2Scenario(Scenario):
    @property
    def gold_actions(self) -> list[dict[str, Any]]:
        actions = self._field("evaluation_criteria.actions") or []
        return [{**action, "requestor": action.get("requestor") or "assistant"} for action in actions]

    @property
    def env_assertions(self) -> list[dict[str, Any]]:
        return self._field("evaluation_criteria.env_assertions") or []

    @property
    def nl_assertions(self) -> list[str]:
        return self._field("evaluation_criteria.nl_assertions") or []

    @property
    def initialization_actions(self) -> list[dict[str, Any]]:
        return self._field("initial_state.initialization_actions") or []

    def list_documents(self) -> list[str]:
        """The ids in the domain's knowledge base, if it has one."""
        return self._stems("documents", ".json")

    def get_document(self, document_id: str) -> dict[str, Any]:
        if document_id not in self.list_documents():
            raise UnknownNameError("document", document_id, self.list_documents())
        return dict(self._store.load(f"{self.domain}/documents/{document_id}.json"))

    def list_prompt_templates(self) -> list[str]:
        return self._stems("prompts", ".md")

    def get_prompt_template(self, name: str) -> str:
        if name not in self.list_prompt_templates():
            raise UnknownNameError("template", name, self.list_prompt_templates())
        return self._store.text(f"{self.domain}/prompts/{name}.md")

    def _stems(self, folder: str, suffix: str) -> list[str]:
        names = (name.removeprefix(f"{folder}/") for name in self._index["library"] if name.startswith(f"{folder}/"))
        return [name.removesuffix(suffix) for name in names]
