"""Names a release's own files. Every format has these, so they are frozen too."""

from collections.abc import Callable

MANIFEST = "manifest.json"
README = "README.md"
NOTICES = "THIRD_PARTY_NOTICES.md"
PROVENANCE = "provenance"
ATTRIBUTES = ".gitattributes"
DEFAULT_NAME = "eval-fixtures"
LICENSE_FILES = ("LICENSE", "LICENSE.md", "LICENSE.txt", "LICENCE", "COPYING")
"""Where a source's licence text is looked for, in this order."""


def usual_license_file(exists: Callable[[str], object]) -> str | None:
    return next(filter(exists, LICENSE_FILES), None)


def proof_file(source: str) -> str:
    return f"{PROVENANCE}/proofs/{source}.json"


def license_file(source: str) -> str:
    return f"{PROVENANCE}/licenses/{source}.txt"


def package_of(name: str) -> str:
    """Returns the name that the wheel of this release is imported as."""
    return name.replace("-", "_")


def is_runtime_module(name: str) -> bool:
    """Returns whether a file of the wheel's package is the library's own code, and no generated scenario module."""
    return name.endswith(".py") and not name.startswith("scenarios/")
