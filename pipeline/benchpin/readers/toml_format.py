"""Reads TOML within the limit on nesting."""

from typing import Any

import tomli

from benchpin.errors import BadData
from benchpin.readers.limits import check_depth, too_deep
from benchpin.readers.text import read_text


def read_toml(data: bytes, file: str) -> dict[str, Any]:
    try:
        value = tomli.loads(read_text(data, file))
    except RecursionError:
        raise too_deep(file) from None
    except ValueError as error:
        raise BadData(f"not valid TOML: {error}", file=file) from None
    check_depth(value, file)
    return value
