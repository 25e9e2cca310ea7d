"""Names the files of a tau2 domain, and the parts of them that several modules read."""

from benchpin.families.domain import Domain
from benchpin.runtime.benchmarks.tau2 import SPLITS as SPLITS
from benchpin.runtime.benchmarks.tau2 import VOICE as VOICE
from benchpin.runtime.benchmarks.tau2.tasks import ITEMS_OF

TASKS = "tasks.json"
TASKS_COPY = "tasks_copy.json"
DB = "db.json"
USER_DB = "user_db.json"
LISTED_CRITERIA = {component: ITEMS_OF[component] for component in ("COMMUNICATE", "NL_ASSERTION", "ENV_ASSERTION")}
"""The components of a reward that have a list of their own among a task's criteria, with its key."""


def documents(domain: Domain) -> list[str]:
    return domain.under("documents", ".json")


def text_of_documents(domain: Domain) -> str:
    return domain.once("documents", lambda: " ".join(map(domain.text, documents(domain))))


def usable_ids(domain: Domain, task_ids: set[str]) -> set[str]:
    """Returns the tasks that have a voice configuration and are in `base`, as far as the domain has those files."""
    if VOICE in domain.files:
        task_ids = task_ids & domain.value(VOICE)["configs"].keys()
    return task_ids & set(domain.value(SPLITS)["base"]) if SPLITS in domain.files else task_ids
