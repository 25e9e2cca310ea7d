from typing import Any

from benchpin.errors import BenchpinError, some, suggest
from benchpin.formats.json_format import FIX
from benchpin.formats.json_members import Undecoded, decoded, object_members, records_by_id
from benchpin.formats.values import pointer
from benchpin.steps import Context, File, Result, step


@step("keep-split")
def keep_split(file: File, context: Context, split: str = "base") -> Result:
    """Keeps one split of a list of tasks, or of a voice file's `configs`, in the file's own order."""
    splits = context.extra("splits")[0]
    known = splits.value if isinstance(splits.value, dict) else {}
    if not isinstance(known.get(split), list):
        raise BenchpinError(f"there is no split {split!r}", file=splits.origin, fix=suggest(split, known))
    wanted = {str(task_id) for task_id in known[split]}

    def keep(members: dict[str, Undecoded], *place: str) -> dict[str, Any]:
        if missing := sorted(wanted - members.keys()):
            raise BenchpinError(f"it lacks ids of the split {split!r}: {some(missing, 3)}", file=file.origin, fix=FIX)
        kept = (key for key in members if key in wanted)
        return {key: decoded(members[key], file.origin, pointer((*place, key))) for key in kept}

    value: Any
    if file.data[:1000].lstrip().startswith(b"["):
        members = records_by_id(file.data, file.origin)
        value = list(keep(members).values())
    else:
        top = object_members(file.data, file.origin)
        members = object_members(top["configs"], file.origin) if "configs" in top else {}
        kept = keep(members, "configs")
        value = {key: kept if key == "configs" else decoded(raw, file.origin, f"/{key}") for key, raw in top.items()}
    note = f"kept the {len(wanted)} tasks of {split}, dropped {len(members) - len(wanted)}"
    return Result([File.of(file.name, value, file.origin)], note)
