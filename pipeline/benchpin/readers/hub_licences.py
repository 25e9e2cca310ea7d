"""Names a licence as the Hugging Face hub does. It refuses a card with any id but its own."""

import re

from benchpin.readers.licences import spdx_id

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
