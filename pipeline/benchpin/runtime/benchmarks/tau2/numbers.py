"""Takes numbers as tau2's tools do. They check no call, so Pydantic converts a number only where a record is made."""

import re
from typing import Annotated, Any

_WHOLE_NUMBER = re.compile(r"(?P<digits>[+-]?[0-9]+(_[0-9]+)*)(\.0+)?")
_LIMIT = 2**63


def lax_int(value: Any) -> int:
    """Converts `"290"`, `290.0` and `true` as Pydantic does. Raises ValueError for what it refuses."""
    if isinstance(value, str) and (written := _WHOLE_NUMBER.fullmatch(value.strip())):
        value = int(written["digits"])
    return _whole_operand(value)


def lax_float(value: Any) -> float:
    """Converts `"50.5"` and `true` as Pydantic does. Raises ValueError for what it refuses."""
    if isinstance(value, str) and value.strip().isascii():
        return float(value)
    return float(_operand(value))


def _operand(value: Any) -> float:
    if not isinstance(value, int | float):
        raise ValueError(value)
    return value


def _whole_operand(value: Any) -> int:
    if not abs(_operand(value)) < _LIMIT or value != int(value):
        raise ValueError(value)
    return int(value)


RecordedInt = Annotated[int, lax_int]
RecordedFloat = Annotated[float, lax_float]
Operand = Annotated[float, _operand]
"""This number goes into a sum as it came, so it cannot be text."""
WholeOperand = Annotated[int, _whole_operand]
"""This number goes both into a sum and into a record."""
