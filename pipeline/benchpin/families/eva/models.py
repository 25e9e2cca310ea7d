"""These Pydantic models describe EVA's files."""

from typing import Any

from pydantic import ConfigDict, Field, RootModel

from benchpin.readers.models import OpenModel


class UserGoal(OpenModel):
    high_level_user_goal: str = Field(min_length=1)
    starting_utterance: str
    decision_tree: dict[str, Any]
    information_required: dict[str, Any]


class UserConfig(OpenModel):
    name: str | None = None
    user_persona: str | None = None


class Database(OpenModel):
    current_date: str = Field(alias="_current_date")


class GroundTruth(OpenModel):
    expected_scenario_db: dict[str, Any]


class Record(OpenModel):
    id: str
    current_date_time: str | None = None
    user_goal: UserGoal
    user_config: UserConfig = Field(default_factory=UserConfig)
    ground_truth: GroundTruth


class Dataset(RootModel[list[Record]]):
    """The lines of the JSON Lines file, as a list."""

    model_config = ConfigDict(defer_build=True)


class Tool(OpenModel):
    name: str


class Agent(OpenModel):
    role: str = Field(pattern=r"\S")
    instructions: str = Field(pattern=r"\S")
    description: str | None = None
    tools: list[Tool] = []


MODELS = {"eva-dataset": Dataset, "eva-db": Database, "eva-agent": Agent}
