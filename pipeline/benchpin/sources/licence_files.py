"""Finds the licence files that bear on some of a source's files."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from posixpath import splitext

from benchpin.readers.paths import is_glob
from benchpin.sources.git_objects import NOT_FILES
from benchpin.sources.snapshot import Snapshot

# The REUSE convention keeps the texts in this folder, and a file's terms under its own name with this suffix.
REUSE_FOLDER = "LICENSES/"
_REUSE_SUFFIX = ".license"
_WORD = r"(un)?licen[cs]es?|copying"
_OF = r"data(sets?)?|code|mit|apache[\w.-]*|cc[\w.-]*"
# In capitals the word is a licence's anywhere in a name. `license_plates.txt` is data.
_NAME = re.compile(
    rf"(.*[-_. ])?({_WORD.upper()})([-_. ].*)?"
    rf"|(?i:(({_OF})[-_. ])?({_WORD})([-_. ]({_OF}))?(\.(txt|md|rst))?|(cc[-_ ]?by|cc0|odc-by|odbl).*\.(txt|md))"
    r"|(?i:terms[-_ ]of[-_ ](use|service)(\.(txt|md|rst))?)|TERMS(\.(txt|md))?"
)
_NOT_TEXT = re.compile(r"(?i).*\.(py|sh|js|jsonl?|csv|tsv|ya?ml|toml|parquet|gz|zip|pdf|docx?|png|jpe?g|svg|wav)")


def licence_files(snapshot: Snapshot, paths: Iterable[str]) -> list[str]:
    """Returns those beside these files and in the folders above them, the topmost first."""
    paths = set(paths)
    own_folders = {path.rpartition("/")[0] for path in paths}
    folders = {f"{above}/".removeprefix("./") for own in own_folders for above in PurePosixPath(own, "*").parents}
    found = []
    for folder in sorted(folders | {""}):
        if is_glob(folder):
            continue
        for path, entry in (snapshot.entries(f"{folder}*") | snapshot.entries(f"{folder}{REUSE_FOLDER}*")).items():
            name = path.removeprefix(folder)
            is_reuse = name.startswith(REUSE_FOLDER) or (name.endswith(_REUSE_SUFFIX) and splitext(path)[0] in paths)
            if (is_reuse or _NAME.fullmatch(name)) and not _NOT_TEXT.fullmatch(name) and entry.mode not in NOT_FILES:
                found.append(path)
    return found
