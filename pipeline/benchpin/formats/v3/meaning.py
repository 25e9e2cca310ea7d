"""Digests what a Python module does, leaving out its comments, docstrings and layout."""

import ast
import hashlib
import json
import warnings


def meaning_of(source: bytes) -> str:
    """Returns 128 bits that are the same under every Python. A module that does not parse is digested as bytes."""
    try:
        with warnings.catch_warnings(action="ignore"):
            content = json.dumps(_plain(ast.parse(source)), sort_keys=True).encode()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        content = source
    return hashlib.sha256(content).hexdigest()[:32]


def _plain(node: object) -> object:
    """Returns a node as JSON. Unlike `ast.dump`, it leaves out the empty fields, to which each new Python adds."""
    if isinstance(node, list):
        return [_plain(item) for item in node if not _does_nothing(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):  # Some Pythons put empty texts between the parts of an f-string.
        return {"f": [_plain(part) for part in node.values if not (isinstance(part, ast.Constant) and not part.value)]}
    if isinstance(node, ast.AST):
        fields = {name: _plain(value) for name, value in ast.iter_fields(node)}
        return {type(node).__name__: {name: value for name, value in fields.items() if value not in (None, [])}}
    return node


def _does_nothing(node: object) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, ast.Pass) or _lists_the_formats(node)


def _lists_the_formats(node: object) -> bool:
    """Finds the runtime's list of the formats that it opens, which grows with each and affects no score."""
    return isinstance(node, ast.Assign) and [getattr(name, "id", "") for name in node.targets] == ["FORMAT_VERSIONS"]
