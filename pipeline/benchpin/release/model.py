"""The type of every release, whether it was just assembled or was opened from an archive, a folder or DVC."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from benchpin.audit.findings import Finding
from benchpin.build.code_files import EXTENSIONS
from benchpin.build.data_root import DataRoot
from benchpin.build.plan import fingerprint
from benchpin.errors import BenchpinError, Mismatch
from benchpin.families import Domain
from benchpin.formats.digests import code_digest
from benchpin.formats.earlier import Stored
from benchpin.formats.manifest import DomainRecord, Manifest
from benchpin.formats.names import NEMO_DATA, README
from benchpin.params import PARAMS_FILE
from benchpin.release.archives.reading import Members, read_members
from benchpin.runtime.store import MANIFEST


@dataclass
class Release:
    """A data root and the code that goes with it. `audit` and `diff` also take one that has no manifest."""

    label: str
    data: DataRoot
    code: dict[str, bytes] = field(default_factory=dict)
    """The wheel's Python package, without the data. It is compared and packed, but never run."""
    findings: dict[str, list[Finding]] = field(default_factory=dict)
    """What the audit has found in some domains, before any acceptance, so that none is audited twice."""

    # How it was packed.
    root: str = ""
    """The folder of the data among the members, with its slash."""
    package: str | None = None
    """The name of the package, if the release is a wheel."""
    other_members: dict[str, bytes] = field(default_factory=dict)
    """The members that are neither data nor code."""
    modes: dict[str, int] | None = None
    """The mode of each member. A folder has none, since DVC and pip do not keep modes."""

    # What is uncertain about a release that was taken from a workspace.
    caveats: list[str] = field(default_factory=list)
    """The reasons why it may not be what the workspace really built."""
    unbuilt: set[str] = field(default_factory=set)
    """The domains that are left out because they have not been built."""
    stale: set[str] = field(default_factory=set)
    """The domains that are left out because their build is out of date."""

    @property
    def optional_manifest(self) -> Manifest | None:
        return self.data.typed_manifest

    @property
    def manifest(self) -> Manifest:
        if self.optional_manifest is None:
            raise Mismatch(f"{MANIFEST} is missing", file=self.label, fix="name a release, or run `dvc repro`")
        return self.optional_manifest

    @property
    def stored_manifest(self) -> Stored:
        assert self.manifest and self.data.manifest
        return self.data.manifest

    @property
    def digest(self) -> str:
        """The release's identity. An archive's digest is not, since two builds of zlib compress differently."""
        return hashlib.sha256(self.data.files[MANIFEST]).hexdigest()

    @property
    def content_digest(self) -> str:
        """Covers all that decides whether scores compare with this release's, and nothing that names its builder."""
        manifest = self.manifest
        files = {
            name: each.sha256 for name, each in manifest.files.items() if name.partition("/")[0] in manifest.domains
        }
        of_a_domain = {"__all__": {"watched", "has_all_watched"}}
        stated = dict.fromkeys(("sources", "pins", "scoring", "executables"), True) | {"domains": of_a_domain}
        return fingerprint(files, manifest.model_dump(include=stated))

    @property
    def is_archive(self) -> bool:
        return self.modes is not None

    @property
    def export(self) -> str | None:
        """The harness that the release was exported to, if any."""
        return self.optional_manifest.export if self.optional_manifest else None

    @cached_property
    def executables(self) -> set[str]:
        return set(self.optional_manifest.executables) if self.optional_manifest else set()

    @cached_property
    def domains(self) -> dict[str, Domain]:
        return self.data.domains()

    def files_of(self, folder: str) -> dict[str, bytes]:
        """Returns the files of a domain, or another folder, as they are stored, by their names in the data root."""
        return {name: data for name, data in self.data.files.items() if name.startswith(f"{folder}/")}


def has_its_extensions(domain: DomainRecord, files: Mapping[str, bytes]) -> bool:
    """Whether these files of `extensions/` include those that built a domain."""
    names = files.keys() - {README} if domain.extensions is None else domain.extensions
    digest = code_digest({name: files[name] for name in names if name in files})
    return all(code.sha256 == digest for code in domain.code if code.package == EXTENSIONS)


def open_release(source: Path | Mapping[str, bytes], label: str = "", *, lenient: bool = False) -> Release:
    """Opens a tarball, a wheel or a folder, or members that are in memory already. Of NeMo's, it opens the export.

    `lenient` is for review, and never for proof: the folder may then hold links, and hidden folders such as `.git`.
    """
    if isinstance(source, Path):
        if lenient and (source / PARAMS_FILE).exists():
            fix = f"name its data root, {source / 'data/fixtures'}"
            raise BenchpinError("this is a workspace", file=source, fix=fix)
        if (source / NEMO_DATA).is_dir() and not (source / MANIFEST).exists():
            return _in_nemo(read_members(source / NEMO_DATA, lenient=lenient), label or str(source), lenient=lenient)
        return open_release(read_members(source, lenient=lenient), label or str(source), lenient=lenient)

    root, package = _find_data_root(source)
    if root + MANIFEST not in source and any(name.startswith(NEMO_DATA) for name in source):
        return _in_nemo(_from_nemos_wheel(source, label), label, lenient=lenient)
    data: dict[str, bytes] = {}
    code: dict[str, bytes] = {}
    others: dict[str, bytes] = {}
    for name, content in source.items():
        if name.startswith(root):
            data[name.removeprefix(root)] = content
        elif package and name.startswith(f"{package}/"):
            code[name.removeprefix(f"{package}/")] = content
        else:
            others[name] = content
    modes = source.modes if isinstance(source, Members) else None
    return Release(label, DataRoot(data, label), code, root=root, package=package, other_members=others, modes=modes)


def _in_nemo(files: Mapping[str, bytes], label: str, *, lenient: bool) -> Release:
    if MANIFEST not in files and not lenient:
        cause = f"it holds no export, as {NEMO_DATA}{MANIFEST} is missing"
        raise Mismatch(cause, file=label, fix="make one with `benchpin export nemo`, in NeMo's checkout")
    return Release(label, DataRoot(files, label), root=NEMO_DATA)


def _from_nemos_wheel(members: Mapping[str, bytes], label: str) -> dict[str, bytes]:
    for name in members:
        if NEMO_DATA in name.lower() and not name.startswith(NEMO_DATA):
            raise Mismatch("pip may install this member over the export", file=label, place=name, fix="build it again")
    return {name.removeprefix(NEMO_DATA): data for name, data in members.items() if name.startswith(NEMO_DATA)}


def _find_data_root(members: Mapping[str, bytes]) -> tuple[str, str | None]:
    """Returns the shortest folder that holds a manifest where one belongs, and the package if that is a wheel's."""
    packages: dict[str, str | None] = {}
    for name in members:
        match name.split("/"):
            case [leaf] | [_, leaf] if leaf == MANIFEST:
                packages[name.removesuffix(MANIFEST)] = None
            case [package, "data", leaf] if leaf == MANIFEST and f"{package}/__init__.py" in members:
                packages[f"{package}/data/"] = package
    root = min(packages, key=len, default="")
    return root, packages.get(root)
