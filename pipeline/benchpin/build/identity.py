"""Says which build a domain's folder is, so that a copy of it can be told from a copy of any other."""

from collections.abc import Iterable, Mapping

from benchpin.build.plan import fingerprint
from benchpin.families.index import Build
from benchpin.formats import CURRENT
from benchpin.formats.v1 import Digest
from benchpin.formats.v3 import Patch
from benchpin.readers.marks import mark_of
from benchpin.runtime.store import whole_name


def build_of(domain: str, files: Mapping[str, Digest], patches: Iterable[Patch]) -> Build:
    """Takes the stored files, which may include those of other domains, and the patches as they were applied."""
    generated = {f"{domain}/{name}" for name in CURRENT.generated}
    own = [name for name in files if name.startswith(f"{domain}/") and whole_name(name) not in generated]
    digest = fingerprint({name: files[name].sha256 for name in own})
    return Build(files=digest, patches=sorted(map(mark_of_patch, patches)))


def mark_of_patch(patch: Patch) -> str:
    return mark_of(patch.model_dump(include=Patch.model_fields.keys() - {"reason"}))
