"""Checks a stated licence against the SPDX list and against its own text, and names it as the hub does."""

import re
from collections.abc import Iterator

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

# Each licence's title, or its most telling words. Of two that a text holds, the one that comes first in it counts.
_WORDS = {
    "MIT": r"\bmit license\b|permission is hereby granted, free of charge, to any person obtaining a copy of this",
    "Apache-2.0": r"apache license,? version 2\.0",
    "BSD": r"redistribution and use in source and binary forms",
    "MPL-2.0": r"mozilla public license,? (version|v\.) 2\.0",
    "AGPL": r"gnu affero general public license",
    "LGPL": r"gnu (lesser|library) general public license",
    "GPL": r"gnu general public license",
    "CC0-1.0": r"cc0 1\.0",
    "CC-BY-NC-SA": r"attribution.noncommercial.share ?alike|\bcc.by.nc.sa\b",
    "CC-BY-NC-ND": r"attribution.noncommercial.noderiv|\bcc.by.nc.nd\b",
    "CC-BY-NC": r"attribution.noncommercial|\bcc.by.nc\b",
    "CC-BY-SA": r"attribution.share ?alike|\bcc.by.sa\b",
    "CC-BY-ND": r"attribution.noderiv|\bcc.by.nd\b",
    "CC-BY": r"\battribution \d\.\d|\bcc.by.\d",
    "Unlicense": r"free and unencumbered software released into the public domain",
}


def _kinds_in(text: str) -> list[str]:
    """Returns the kinds of licence that a text names, in its order."""
    words = " ".join(text.lower().split())
    found: dict[int, str] = {}
    for kind, pattern in _WORDS.items():
        if match := re.search(pattern, words):
            found.setdefault(match.start(), kind)
    return [found[position] for position in sorted(found)]


def spdx_id(given: str) -> str | None:
    """Returns the canonical spelling of an SPDX expression, or None if it is not one."""
    try:
        return str(canonicalize_license_expression(given))
    except InvalidLicenseExpression:
        return None


def ids_in(expression: str) -> list[str]:
    return [word for word in re.split(r"[ ()]+", expression) if word not in ("", "AND", "OR", "WITH")]


def identify(text: str) -> str | None:
    """Returns the SPDX id of a text that names one licence, and leaves no doubt about its version."""
    kinds = _kinds_in(text)
    if kinds and kinds[0].startswith("CC-"):
        version = re.search(r"\b[1-4]\.[05]\b", text[:300])
        return spdx_id(f"{kinds[0]}-{version[0]}") if version else None
    return spdx_id(kinds[0]) if len(kinds) == 1 and not _forbids_commerce(text, kinds) else None


def licence_faults(stated: str, text: str) -> Iterator[tuple[str, str, str]]:
    """Yields the rule, the message and the value at fault for each fault of a stated licence."""
    canonical = spdx_id(stated)
    kinds = _kinds_in(text)
    if canonical is None:
        yield "unknown-licence", f"{stated} is no SPDX id; write one such as Apache-2.0, or LicenseRef-NAME", stated
        return
    stated_kinds = {_kind_of(licence) for licence in ids_in(canonical)}
    if kinds and None not in stated_kinds and stated_kinds.isdisjoint(kinds):
        message = f"the licence is stated as {stated}, and its text is that of {kinds[0]}"
        yield "licence-contradicted", message, f"{stated} against {kinds[0]}"


def doubt_about(stated: str, text: str) -> str | None:
    """Says why a licence text beside the data may not be the stated licence. Any of its parts may bear on the data."""
    kinds = _kinds_in(text)
    stated_kinds = {_kind_of(licence) for licence in ids_in(spdx_id(stated) or "")}
    # The texts of the GNU licences name each other.
    granted = [*kinds[:1], *(kind for kind in kinds[1:] if kind.startswith("CC-") and not kinds[0].startswith("CC-"))]
    if others := [kind for kind in granted if kind not in stated_kinds]:
        return f"the licence is stated as {stated}, and this text names {others[0]}"
    if _forbids_commerce(text, kinds) and "-NC" not in stated.upper() and None not in stated_kinds:
        return f"the licence is stated as {stated}, and this text speaks of non-commercial use"
    if not kinds and None not in stated_kinds:
        return f"the licence is stated as {stated}, and this text is of no licence that benchpin knows"
    return None


def _forbids_commerce(text: str, kinds: list[str]) -> bool:
    return "Unlicense" not in kinds and bool(re.search(r"(?i)\bnon.?commercial\b", text))


def _kind_of(licence: str) -> str | None:
    return next((kind for kind in _WORDS if licence.startswith(kind)), None)


# The hub's ids that are SPDX's in lower case.
_AS_IN_SPDX = {
    *("afl-3.0", "apache-2.0", "artistic-2.0", "bsl-1.0", "bsd-2-clause", "bsd-3-clause", "bsd-3-clause-clear"),
    *("cc0-1.0", "cc-by-2.0", "cc-by-2.5", "cc-by-3.0", "cc-by-4.0", "cc-by-sa-3.0", "cc-by-sa-4.0", "cc-by-nd-4.0"),
    *("cc-by-nc-2.0", "cc-by-nc-3.0", "cc-by-nc-4.0", "cc-by-nc-nd-3.0", "cc-by-nc-nd-4.0"),
    *("cc-by-nc-sa-2.0", "cc-by-nc-sa-3.0", "cc-by-nc-sa-4.0"),
    *("cdla-permissive-1.0", "cdla-permissive-2.0", "cdla-sharing-1.0"),
    *("agpl-3.0", "gpl-2.0", "gpl-3.0", "lgpl-2.1", "lgpl-3.0"),
    *("ecl-2.0", "epl-1.0", "epl-2.0", "etalab-2.0", "eupl-1.1", "eupl-1.2", "isc", "lppl-1.3c", "mit", "mpl-2.0"),
    *("ms-pl", "ncsa", "ofl-1.1", "osl-3.0", "postgresql", "unlicense", "wtfpl", "zlib"),
}
_RENAMED = {
    "c-uda-1.0": "c-uda",
    "gfdl-1.1": "gfdl",
    "gfdl-1.2": "gfdl",
    "gfdl-1.3": "gfdl",
    "gpl-1.0": "gpl",
    "lgpl-2.0": "lgpl",
    "lgpllr": "lgpl-lr",
    "odbl-1.0": "odbl",
    "odc-by-1.0": "odc-by",
    "pddl-1.0": "pddl",
}


def hub_licence(stated: str) -> str:
    """Returns the hub's id for an SPDX expression, which is `other` where it has none."""
    name = re.sub(r"(-only|-or-later|\+)$", "", (spdx_id(stated) or "").lower())
    return name if name in _AS_IN_SPDX else _RENAMED.get(name, "other")


def spdx_of_hub_licence(name: str) -> str:
    """Returns the SPDX id that one of the hub's own stands for. One that leaves the version open stays as it is."""
    return next((spdx for spdx, own in _RENAMED.items() if own == name and name not in ("gfdl", "gpl", "lgpl")), name)
