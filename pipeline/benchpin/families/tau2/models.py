"""These models describe tau2's files. They list every key that tau2 knows, so that the audit can name any other."""

from typing import Any, Literal

from pydantic import ConfigDict, RootModel

from benchpin.families.tau2.telecom_models import TelecomDB, TelecomUserDB
from benchpin.readers.models import OpenModel

_DEFERRED = ConfigDict(defer_build=True)


class Instructions(OpenModel):
    domain: str | None = None
    reason_for_call: str | None = None
    known_info: str | None = None
    unknown_info: str | None = None
    task_instructions: str | None = None


class UserScenario(OpenModel):
    persona: str | None = None
    instructions: Instructions | str


class Action(OpenModel):
    action_id: Any = None
    requestor: str | None = None
    name: str
    arguments: dict[str, Any] | None = None
    info: Any = None
    compare_args: Any = None


class EnvCall(OpenModel):
    env_type: Literal["user", "assistant"]
    func_name: str
    arguments: dict[str, Any] | None = None


class EnvAssertion(EnvCall):
    assert_value: bool = True
    message: Any = None


class Criteria(OpenModel):
    actions: list[Action] | None = None
    env_assertions: list[EnvAssertion] | None = None
    communicate_info: list[str] | None = None
    nl_assertions: list[str] | None = None
    reward_basis: list[str] | None = None


class InitializationData(OpenModel):
    agent_data: dict[str, Any] | None = None
    user_data: dict[str, Any] | None = None


class InitialState(OpenModel):
    initialization_data: InitializationData | None = None
    initialization_actions: list[EnvCall] | None = None
    message_history: Any = None


class Task(OpenModel):
    id: str
    description: Any = None
    user_scenario: UserScenario
    ticket: Any = None
    initial_state: InitialState | None = None
    evaluation_criteria: Criteria | None = None
    annotations: Any = None
    issues: Any = None
    user_tools: list[str] | None = None
    required_documents: list[str] | None = None


class Tasks(RootModel[list[Task]]):
    model_config = _DEFERRED


class Splits(OpenModel):
    base: list[str]


class Voice(OpenModel):
    configs: dict[str, dict[str, Any]]


class Database(RootModel[dict[str, dict[str, Any] | list[Any]]]):
    model_config = _DEFERRED


class Document(OpenModel):
    id: str
    title: str
    content: str


MODELS = {
    "tau2-tasks": Tasks,
    "tau2-splits": Splits,
    "tau2-voice": Voice,
    "tau2-db": Database,
    "tau2-document": Document,
    "tau2-telecom-db": TelecomDB,
    "tau2-telecom-user-db": TelecomUserDB,
}
