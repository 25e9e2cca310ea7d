"""Defines a scenario, which is a view of an entry in its domain's `index.json` and of the files that it names."""

import json
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from typing import Any, Literal

from .errors import UnknownNameError
from .listing import KnownIssue, Listing, Patch
from .loading import FRAME_BYTES, patched
from .logs import Log, UnreadableLog, read_log
from .places import as_text, copied, value_at
from .prompts import VOICE_ALPHANUMERIC_RULE, Actions, Persona, Resources, Task, render_prompt
from .questions import field_of, input_of, messages_of, offered_choices, offered_texts
from .scoring import Check, Run, Score
from .store import Store, open_store, packaged_root

VERSION = 2
"""Raise it with any change to what every scenario hands out, or to how checks add up."""
POLICY_SEPARATOR = "\n\n---\n\n"
OUR_MODE = "nemo"
_PARTS = {
    "user": ("user_persona", "user_task", "user_actions", "user_resources"),
    "agent": ("agent_persona", "agent_task", "agent_actions", "agent_resources", "policy"),
}


class Scenario:
    """Represents one task of a benchmark. `get_scenario` returns one.

    It has a `name`, `domain`, `upstream_id`, `description`, `language`, `max_duration` in seconds, and NeMo's
    `success_signals`. Every attribute is a fresh copy. A scenario stays with the data root that it was made under,
    and pickles as little more than its name.
    """

    name: str
    domain: str
    upstream_id: str
    description: str = ""

    def __init__(self, domain: str = "", name: str = "", store: Store | None = None) -> None:
        self.domain = domain or self.domain
        listing = Listing.of(store or open_store(), self.domain)
        # A generated class names its scenario. A subclass may rename it, and keeps its data.
        names = [name] if name else [vars(cls)["name"] for cls in type(self).__mro__ if "name" in vars(cls)]
        listed = [candidate for candidate in names if candidate in listing.entries]
        if not listed:
            raise UnknownNameError("scenario", name or self.name, listing.entries)
        self.name = names[0]
        self._listed_as = listed[0]
        self._attach(listing)
        self.upstream_id = self._entry["upstream_id"]
        self.description = self.description or self._entry["description"]
        self.language: str | None = self._index["language"]
        self.max_duration: int = self._index["max_duration"]
        self.success_signals: list[str] = list(self._entry["success_signals"])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    def __getstate__(self) -> dict[str, Any]:
        # The packaged data has another path on another machine, so that path is not pickled.
        state = {key: value for key, value in vars(self).items() if key not in ("_store", "_index", "_entry")}
        return state | {"_listing": None if self._store.root == packaged_root() else self._store.root}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._attach(Listing.of(open_store(state["_listing"] or packaged_root()), self.domain))

    def _attach(self, listing: Listing) -> None:
        self._listing = listing
        self._store = listing.store
        self._index = listing.index
        self._entry = listing.entries[self._listed_as]

    @property
    def record(self) -> dict[str, Any]:
        """Returns upstream's own record of the task."""
        return dict(self._field(""))

    @property
    def input(self) -> Any:
        """Returns what the task asks, as upstream wrote it, or None. Several fields are joined, under their names."""
        given = input_of(self._index, self._value)
        goal = self._index["options"].get("goal") if self._is_phone_call else None
        return self._value(goal) if given is None and isinstance(goal, str) else given

    @property
    def choices(self) -> list[str]:
        """Returns the choices of a multiple-choice task. Those that are shuffled are in the order of a digest."""
        return offered_texts(self._index, self._value)

    @property
    def right_choices(self) -> list[int]:
        """Returns the positions in `choices` that `expected` names. It is empty if the answer is no choice."""
        _, right = offered_choices(self._index, self._value)
        return right

    @property
    def expected(self) -> Any:
        """Returns upstream's answer or criteria, or None."""
        return self._role("expected")

    @property
    def messages(self) -> list[dict[str, Any]]:
        """Returns the first turn as chat messages, each with `role` and `content`. Any choices end the question."""
        return messages_of(self.input, self.choices)

    @property
    def tool_schemas(self) -> list[dict[str, Any]]:
        """Returns the descriptions of the tools that the model is offered, if the benchmark's data has them."""
        schemas = self._role("tools") or []
        return schemas if isinstance(schemas, list) else [schemas]

    @property
    def splits(self) -> list[str]:
        """Returns the names of upstream's splits that hold this task."""
        return [split for split, ids in self._splits_of(self._listing).items() if self.upstream_id in ids]

    @property
    def files(self) -> dict[str, bytes]:
        """Returns the bytes of the task's own files, by their paths in its folder or the names in its record."""
        return {name: self._store.read(self._path(file)) for name, file in self._entry.get("files", {}).items()}

    @property
    def voice(self) -> dict[str, Any]:
        """Returns upstream's settings for the caller's voice, where it has any."""
        return {}

    @property
    def policy(self) -> str:
        """Returns the text of the rules that the agent must follow."""
        policy = self._index["policies"][self._entry["policy"]]
        if policy["text"] is not None:
            return str(policy["text"])
        texts = [self._store.text(self._path(file)) for file in policy["files"]]
        return texts[0] if len(texts) == 1 else POLICY_SEPARATOR.join(text.strip() for text in texts)

    @property
    def known_issues(self) -> list[KnownIssue]:
        """Returns the accepted faults of this scenario."""
        return self._listing.issues("known_issues", self.upstream_id)

    @property
    def warnings(self) -> list[KnownIssue]:
        """Returns the audit's warnings about this scenario, such as that an idle agent passes it."""
        return self._listing.issues("warnings", self.upstream_id)

    @property
    def domain_issues(self) -> list[KnownIssue]:
        """Returns the accepted faults of files that the whole domain shares."""
        return self._listing.issues("known_issues", None)

    @property
    def patches(self) -> list[Patch]:
        """Returns the publisher's changes to upstream's task, and to a DB, a policy or another file that it shares."""
        return self._listing.patches(self._listed_as)

    @property
    def own_steps(self) -> list[str]:
        """Returns the steps of the publisher's own that may have changed its domain's data."""
        return self._listing.own_steps

    @property
    def user_persona(self) -> Persona:
        """Returns who the caller is."""
        return Persona(**{"role": "", **self._part("user", "persona")})

    @property
    def user_task(self) -> Task:
        """Returns what the caller wants. Outside a phone call, that is the text of the first turn."""
        if self._is_phone_call:
            return Task(**self._part("user", "task"))
        return Task("\n\n".join(as_text(turn["content"]) for turn in self.messages if turn["role"] == "user"))

    @property
    def user_actions(self) -> Actions:
        """Returns the caller's steps and guidelines."""
        return self._actions("user")

    @property
    def user_resources(self) -> Resources:
        """Returns what the caller knows."""
        return Resources(**self._part("user", "resources"))

    @property
    def agent_persona(self) -> Persona:
        """Returns who the agent is."""
        return Persona(**{"role": "", **self._part("agent", "persona")})

    @property
    def agent_task(self) -> Task:
        """Returns what the agent is there for."""
        return Task(**{"goal": "", **self._part("agent", "task")})

    @property
    def agent_actions(self) -> Actions:
        """Returns the agent's steps and guidelines."""
        return self._actions("agent")

    @property
    def agent_resources(self) -> Resources:
        """Returns what the agent knows, and its tools by name."""
        tools = {tool["name"]: tool for tool in copied(self._index["tools"])}
        return Resources(**self._part("agent", "resources"), tools=tools)

    def get_user_prompt(self, mode: Literal["voice", "text", "nemo"] | None = None) -> str:
        """Returns the simulated caller's prompt: upstream's own for `voice` or `text`, or ours for `nemo`.

        Ours is rendered from the four `user_` parts, and outside a phone call it is the goal. The default is the first
        of these modes that the scenario can give. To name one that it cannot give is a `ValueError`.
        """
        if (template := self._template("user", mode)) is not None:
            return self._filled("user", template)
        if not self._is_phone_call:
            return self.user_task.goal
        return render_prompt(self.user_persona, self.user_task, self.user_actions, self.user_resources)

    def get_agent_prompt(self, mode: Literal["cascade", "realtime", "nemo"] | None = None) -> str:
        """Returns the agent's system prompt: upstream's own for `cascade` or `realtime`, or ours for `nemo`.

        Ours is the four `agent_` parts rendered, then the policy. The default is as for the caller's prompt.
        """
        if (template := self._template("agent", mode)) is not None:
            return self._filled("agent", template)
        briefing = render_prompt(self.agent_persona, self.agent_task, self.agent_actions, self.agent_resources)
        return "\n\n".join(filter(None, [briefing, self.policy]))

    def setup_shared_state(self, state: MutableMapping[str, Any], side: Literal["agent", "user"]) -> None:
        """Seeds one side's `state`: `db` where it goes inline, else `db_path`, which `resolve_shared_state` loads."""
        if side not in ("agent", "user"):
            raise ValueError(f"side is {side!r}; it must be 'agent' or 'user'")
        seed = self._entry["seeds"].get(side)
        if seed is None:
            return
        for key in ("db", "db_path", "db_patch"):  # What an earlier scenario left would win over this seed.
            state.pop(key, None)
        path = self._path(seed["file"])
        if seed.get("inline"):
            db = self._store.load_db(path)
            if len(json.dumps({"db": db})) <= FRAME_BYTES:
                state["db"] = db
                return
        state["db_path"] = path
        if "patch" in seed:
            state["db_patch"] = self._field(seed["patch"])

    def score(
        self,
        tool_calls: Iterable[Any] | None = None,
        said: Iterable[Any] | None = None,
        db: dict[str, Any] | None = None,
        user_db: dict[str, Any] | None = None,
        expected_db: dict[str, Any] | None = None,
        judge: Callable[[str], bool | None] | None = None,
        messages: Iterable[Any] | None = None,
        ended: str | None = None,
        nemo_response: Iterable[Any] | None = None,
    ) -> Score:
        """Scores one run by the benchmark's own rules. It changes nothing, and is safe in threads.

        `messages` is the whole conversation, as a model's API or a harness logs it. In its place, `tool_calls` are
        both sides' calls in order, and `said` is the agent's utterances. `nemo_response` is the content of NeMo's
        `final_agent_response.json`. `ended` is tau2's termination reason.
        `db` and `user_db` are the final DBs, and `expected_db` the DB that the gold actions give under the harness's
        own tools. `judge` says whether an assertion in natural language holds.

        What is not given is not known, and a component that needs it is undecided. So is one whose evidence cannot be
        read, or contradicts itself. Only an empty log is that of an idle agent.
        """
        for label, given in (("db", db), ("user_db", user_db), ("expected_db", expected_db)):
            if given is not None and not isinstance(given, dict):
                raise TypeError(f"{label} must be a dict or None, not {type(given).__name__}")
        log, unreadable = Log(None, None, None), None
        try:
            log = read_log(tool_calls, said, messages, nemo_response)
        except UnreadableLog as error:
            unreadable = f"the log cannot be read: {error}"
        run = Run(log.calls, log.said, log.beside_summary, db, user_db, expected_db, judge, ended, unreadable)
        score = Score.of(self._checks(run))
        return Score(score.passed, score.checks, self.patches, self.own_steps)

    def _checks(self, run: Run) -> Iterator[Check]:
        yield Check("RULES", None, "this benchmark's scoring rules are not known; compare with `expected` yourself")

    def _prompts(self, side: str) -> dict[str, str]:
        """Returns one side's prompt in each mode that it has."""
        render: Callable[[Any], str] = self.get_user_prompt if side == "user" else self._agent_prompt
        return {mode: render(mode) for mode in (*self._templates(side), OUR_MODE)}

    def _agent_prompt(self, mode: Any = None) -> str:
        """Renders only once what is the same for all scenarios of a policy. It is not for a subclass of a user's."""
        if "agent" in self._entry or self._templates("agent"):
            return self.get_agent_prompt(mode)
        return self._store.once(("agent", self.domain, self._entry["policy"]), self.get_agent_prompt)

    def _templates(self, side: str) -> dict[str, str]:
        """Returns upstream's text around one side's task, for each mode that it has. The default comes first."""
        return dict(self._listing.prompts["templates"].get(side, {}))

    def _filled(self, side: str, template: str) -> str:
        return template

    def _template(self, side: str, mode: str | None) -> str | None:
        """Returns None for our own prompt."""
        if mode == OUR_MODE:
            return None
        templates = self._templates(side)
        if mode not in (None, *templates):
            known = ", ".join([*templates, OUR_MODE])
            raise ValueError(f"{self.domain} has no {side} prompt in the mode {mode!r}; use one of: {known}")
        overridden = [part for part in _PARTS[side] if self._overrides(part)] if templates else []
        if overridden and mode:
            cause = f"{type(self).__name__} overrides {overridden[0]}, which upstream's prompt has no place for"
            raise ValueError(f"{cause}; use the mode {OUR_MODE!r}, or override get_{side}_prompt")
        return templates[mode or next(iter(templates))] if templates and not overridden else None

    def _overrides(self, part: str) -> bool:
        """A generated class spells out the parts of its own release, and that is no override under any data root."""
        owner = next(cls for cls in type(self).__mro__ if part in vars(cls))
        is_generated = owner.__module__.startswith(f"{__package__}.scenarios.")
        if is_generated and self._store.root != packaged_root():
            return False
        return vars(owner)[part] is not _DEFAULTS[part] and getattr(self, part) != _DEFAULTS[part].fget(self)

    def _versions(self) -> dict[str, int]:
        """Returns the version of each part of this library that has a say in this scenario's verdict."""
        return {"scenarios": VERSION}

    @classmethod
    def _splits_of(cls, listing: Listing) -> dict[str, set[str]]:
        """Returns the ids in each of upstream's splits."""

        def gather() -> dict[str, set[str]]:
            splits: dict[str, set[str]] = {}
            for entry in listing.entries.values():
                for split in entry.get("splits", []):
                    splits.setdefault(split, set()).add(entry["upstream_id"])
            return splits

        return listing.store.once(("splits", listing.domain), gather)

    @property
    def _is_phone_call(self) -> bool:
        return bool(self._index.get("spoken", True))

    def _seed(self) -> dict[str, Any]:
        """Returns the agent's DB as a run begins. It is shared, so it must not be changed."""
        seed = self._entry["seeds"].get("agent")
        if seed is None:
            return {}
        patch = value_at(self._listing.record(self._entry), seed["patch"]) if "patch" in seed else {}
        return patched(self._store.shared_db(self._path(seed["file"])), patch)

    def _path(self, file: str) -> str:
        return self._listing.path(file)

    def _field(self, path: str) -> Any:
        return copied(value_at(self._listing.record(self._entry), path))

    def _role(self, role: str) -> Any:
        """Returns the value that the recipe chose for a role."""
        path = self._index.get("roles", {}).get(role)
        return self._value(path) if isinstance(path, str) else None

    def _value(self, path: str) -> Any:
        """Returns the text of the task's file of this name; or else a field of its record, or of what is around it."""
        entry = self._entry
        if "files" in entry and (file := entry["files"].get(path)):
            return self._store.read(self._path(file)).decode("utf-8-sig")
        return copied(field_of(self._listing.record(entry), path, self._listing.around(entry)))

    def _part(self, side: str, part: str) -> dict[str, Any]:
        shared = self._index["agent"].get(part, {}) if side == "agent" else {}
        fields: dict[str, Any] = shared | self._entry.get(side, {}).get(part, {})
        return copied(fields) if fields else {}

    def _actions(self, side: str) -> Actions:
        actions = Actions(**self._part(side, "actions"))
        if self._is_phone_call:
            actions.guidelines.insert(0, VOICE_ALPHANUMERIC_RULE)
        return actions


_DEFAULTS = dict(vars(Scenario))
"""The parts as they are defined here, so that one which a program replaces on the class is noticed too."""
