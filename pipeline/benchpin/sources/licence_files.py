"""Finds the licence files that bear on some of a source's files."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from posixpath import dirname, join, normpath, splitext

from benchpin.formats.names import LICENSES_FOLDER
from benchpin.readers.paths import is_glob
from benchpin.sources.git_objects import LINK, NOT_FILES, TreeEntry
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
_OTHER_TERMS = re.compile(r"(?i)(eula|copyright)(\.(txt|md|rst|pdf))?")
_NOT_TEXT = re.compile(r"(?i).*\.(py|sh|js|jsonl?|csv|tsv|ya?ml|toml|parquet|gz|zip|pdf|docx?|png|jpe?g|svg|wav)")


def licence_files(snapshot: Snapshot, paths: Iterable[str], *, in_any_form: bool = False) -> list[str]:
    """Returns those beside these files and in the folders above them, the topmost first.

    `in_any_form` adds the terms from which no licence can be read: a PDF, an EULA, and what a link leads to.
    """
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
            is_a_text = (is_reuse or _NAME.fullmatch(name)) and not _NOT_TEXT.fullmatch(name)
            is_other_terms = _OTHER_TERMS.fullmatch(name) or (
                _is_pdf_or_word(name) and _NAME.fullmatch(splitext(name)[0])
            )
            if entry.mode not in NOT_FILES and (is_a_text or (in_any_form and is_other_terms)):
                found.append(path)
            elif entry.mode == LINK and is_a_text and in_any_form:
                found += _behind_link(snapshot, path, entry)
    return list(dict.fromkeys(found))


def mapping_of_licence(path: str) -> dict[str, str]:
    """Returns the file mapping that ships it. The notices quote all under `licenses/`, and cannot quote a PDF."""
    return {"from": path, "to": ("terms/" if _is_pdf_or_word(path) else LICENSES_FOLDER) + path}


def _is_pdf_or_word(name: str) -> bool:
    return name.lower().endswith((".pdf", ".doc", ".docx"))


def _behind_link(snapshot: Snapshot, path: str, link: TreeEntry) -> list[str]:
    text = snapshot.origin.objects("blob", {link.oid: path})[link.oid].decode(errors="replace")
    target = normpath(join(dirname(path), text))
    return [name for name, entry in snapshot.entries(target).items() if entry.mode not in NOT_FILES]
