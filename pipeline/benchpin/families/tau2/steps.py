"""Cuts tau2's tasks down to one split, without decoding those that are dropped."""

from typing import Any

from benchpin.errors import BadData, BenchpinError, some, suggest
from benchpin.readers.json_members import Undecoded, decoded, records_by_id, two_levels
from benchpin.steps import Context, File, Result, step

_SNIFFED_BYTES = 1000


@step("keep-split")
def keep_split(file: File, context: Context, split: str = "base") -> Result:
    """Keeps one split of a list of tasks, or of a voice file's `configs`, in the file's own order."""
    splits = context.extra("splits")[0]
    known = splits.value if isinstance(splits.value, dict) else {}
    if not isinstance(known.get(split), list):
        raise BenchpinError(f"there is no split {split!r}", file=splits.origin, fix=suggest(split, known))
    wanted = {str(task_id) for task_id in known[split]}

    def keep(members: dict[str, Undecoded]) -> dict[str, Undecoded]:
        if missing := sorted(wanted - members.keys()):
            raise BadData(f"it lacks ids of the split {split!r}: {some(missing, 3)}", file=file.origin)
        return {key: member for key, member in members.items() if key in wanted}

    value: Any
    if file.data[:_SNIFFED_BYTES].lstrip().startswith(b"["):
        members = records_by_id(file.data, file.origin)
        value = [decoded(task, file.origin, f"id {key}, ") for key, task in keep(members).items()]
    else:
        top = two_levels(file.data, file.origin)
        members = top["configs"] if isinstance(top.get("configs"), dict) else {}
        value = decoded(top | {"configs": keep(members)}, file.origin, "")
    note = f"kept the {len(wanted)} tasks of {split}, dropped {len(members) - len(wanted)}"
    return Result([File.of(file.name, value, file.origin)], note)
