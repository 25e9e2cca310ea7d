"""Operators for Cosmic Ray that take a check away.

Its own operators negate a check, which any test of a sound release notices. A check that is gone needs a test of
the very fault that it guards against.
"""

from collections.abc import Iterator
from typing import Any

import parso
from cosmic_ray.operators.operator import Operator


class _Replace(Operator):  # type: ignore[misc]
    def replacements(self, node: Any) -> list[str]:
        """Returns each piece of code that is to stand for this node in turn."""
        raise NotImplementedError

    def mutation_positions(self, node: Any) -> Iterator[tuple[Any, Any]]:
        for _ in self.replacements(node):
            yield node.start_pos, node.end_pos

    def mutate(self, node: Any, index: int) -> Any:
        return parso.parse(node.get_first_leaf().prefix + self.replacements(node)[index])

    @classmethod
    def examples(cls) -> tuple[()]:
        return ()


class FixCondition(_Replace):
    """Makes a condition always false, or always true."""

    def replacements(self, node: Any) -> list[str]:
        before = node.get_previous_sibling() if node.parent else None
        if before not in ("if", "elif"):
            return []
        is_guard = node.parent.type == "if_stmt" and _raises_or_reports(node.get_next_sibling().get_next_sibling())
        # A guard that always fires fails every test, so that mutant would only flatter the score.
        return ["False"] if is_guard else ["False", "True"]


class DropOperand(_Replace):
    """Drops one operand of an `and` or an `or`."""

    def replacements(self, node: Any) -> list[str]:
        if node.type not in ("and_test", "or_test"):
            return []
        joint = f" {node.children[1].value} "
        operands = [f"({child.get_code(include_prefix=False)})" for child in node.children[::2]]
        return [joint.join(operands[:dropped] + operands[dropped + 1 :]) for dropped in range(len(operands))]


class DropStatement(_Replace):
    """Drops a call, a `yield`, or an assignment such as `+=`."""

    def replacements(self, node: Any) -> list[str]:
        if not (node.parent and node.parent.type == "simple_stmt" and node.search_ancestor("funcdef")):
            return []
        is_augmented = node.type == "expr_stmt" and node.children[1] in ("+=", "-=", "|=", "&=")
        return ["pass"] if is_augmented or node.type in ("atom_expr", "yield_expr") else []


def _raises_or_reports(body: Any) -> bool:
    return str(body.get_code()).lstrip().startswith(("raise ", "yield "))


def provider() -> dict[str, type[_Replace]]:
    return {operator.__name__: operator for operator in _Replace.__subclasses__()}
