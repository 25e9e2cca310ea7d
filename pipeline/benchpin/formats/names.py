"""Names a release's own files, and its archives."""

from collections.abc import Callable
from typing import NamedTuple

from benchpin.runtime.store import INDEX

README = "README.md"
EXPORT_README = "PROVENANCE.md"
"""In a harness's folder, the README is the harness's own."""
NOTICES = "THIRD_PARTY_NOTICES.md"
PROVENANCE = "provenance"
RELEASE_MANIFEST = f"{PROVENANCE}/release-manifest.json"
"""In an export, the manifest of the release that it was taken from."""
GENERATED = (INDEX, "answer_key.json")
"""The files of a domain that come from its other files."""
LICENSES_FOLDER = "licenses/"
"""The folder of a domain that holds licence texts besides its sources' own."""
# In the archive of sources. No source can have a hyphen in its name, so no upstream file can be there.
BUILDER_FOLDER = "build-code/benchpin/"
EXTENSIONS_FOLDER = "build-code/extensions/"
NEMO_EVALUATION = "nemo_voice_agent/evaluation"
NEMO_DATA = f"{NEMO_EVALUATION}/data/"
"""Where an export lies in NeMo's checkout, and in its wheel."""
ATTRIBUTES = ".gitattributes"
DEFAULT_NAME = "eval-fixtures"
LICENSE_FILES = ("LICENSE", "LICENSE.md", "LICENSE.txt", "LICENCE", "COPYING")
"""Where a source's licence text is looked for, in this order."""


def usual_license_file(exists: Callable[[str], object]) -> str | None:
    return next(filter(exists, LICENSE_FILES), None)


def proof_file(source: str) -> str:
    return f"{PROVENANCE}/proofs/{source}.json"


def license_file(source: str, suffix: str = ".txt") -> str:
    return f"{PROVENANCE}/licenses/{source}{suffix}"


def package_of(name: str) -> str:
    """Returns the name that the wheel of this release is imported as."""
    return name.replace("-", "_")


CHECKSUMS = "SHA256SUMS"
CROISSANT = "croissant.json"


class Names(NamedTuple):
    name: str
    version: str

    @property
    def stem(self) -> str:
        return f"{self.name}-{self.version}"

    @property
    def tarball(self) -> str:
        return f"{self.stem}.tar.gz"

    @property
    def wheel(self) -> str:
        return f"{package_of(self.name)}-{self.version}-py3-none-any.whl"

    @property
    def sources(self) -> str:
        return f"{self.stem}.sources.zip"

    @property
    def statement(self) -> str:
        return f"{self.stem}.intoto.json"

    @property
    def envelope(self) -> str:
        return f"{self.stem}.dsse.json"

    @property
    def archives(self) -> list[str]:
        return [self.tarball, self.wheel, self.sources]

    @property
    def published(self) -> list[str]:
        """The outputs of `publish` that have the version in their names."""
        return [*self.archives, self.statement]
