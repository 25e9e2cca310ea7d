"""Finds the licence files that bear on some of a source's files."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from benchpin.readers.paths import is_glob
from benchpin.sources.git_objects import NOT_FILES
from benchpin.sources.snapshot import Snapshot

_WORD = r"(un)?licen[cs]es?|copying"
_OF = r"data(sets?)?|code|mit|apache[\w.-]*|cc[\w.-]*"
# In capitals the word is a licence's anywhere in a name. `license_plates.txt` is data.
_NAME = re.compile(
    rf"(.*[-_. ])?({_WORD.upper()})([-_. ].*)?"
    rf"|(?i:(({_OF})[-_. ])?({_WORD})([-_. ]({_OF}))?(\.(txt|md|rst))?|(cc[-_ ]?by|cc0|odc-by|odbl).*\.(txt|md))"
)
_NOT_TEXT = re.compile(r"(?i).*\.(py|sh|js|jsonl?|csv|tsv|ya?ml|toml|parquet|gz|zip|pdf|docx?|png|jpe?g|svg|wav)")


def licence_files(snapshot: Snapshot, paths: Iterable[str]) -> list[str]:
    """Returns those beside these files and in the folders above them, the topmost first."""
    own_folders = {path.rpartition("/")[0] for path in paths}
    folders = {f"{above}/".removeprefix("./") for own in own_folders for above in PurePosixPath(own, "*").parents}
    found = []
    for folder in sorted(folders | {""}):
        for path, entry in snapshot.entries(f"{folder}*").items() if not is_glob(folder) else ():
            name = path.removeprefix(folder)
            if _NAME.fullmatch(name) and not _NOT_TEXT.fullmatch(name) and entry.mode not in NOT_FILES:
                found.append(path)
    return found
