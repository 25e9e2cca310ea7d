"""Tells which characters are written as they are. `str.isprintable` would go by the Python's Unicode version."""

import re

# Unicode 14's controls, format characters, separators but for the space, surrogates, and private use.
_INVISIBLE = re.compile(
    r"[\x00-\x1f\x7f-\xa0\xad\u0600-\u0605\u061c\u06dd\u070f\u0890\u0891\u08e2\u1680\u180e\u2000-\u200f\u2028-\u202f"
    r"\u205f-\u206f\u3000\ud800-\uf8ff\ufdd0-\ufdef\ufeff\ufff0-\ufffb\ufffe\uffff\U000110bd\U000110cd"
    r"\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e00ff\U000e01f0-\U0010ffff]"
)


def is_visible(text: str) -> bool:
    return _INVISIBLE.search(text) is None
