"""Keeps the page small enough to open, by sharing its room fairly among the lists that can grow."""

import heapq
import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

PAGE_BYTES = 18_000_000
ITEM_BYTES = 2_000_000


@dataclass
class Part:
    """One list of the page. Its items come with their sizes, and are made only while there is room."""

    noun: str
    total: int
    items: Iterator[tuple[Any, int]]
    kept: list[Any] = field(default_factory=list)
    is_cut: bool = False

    @classmethod
    def of(cls, noun: str, items: Collection[Any]) -> "Part":
        return cls(noun, len(items), sized(items))


def as_page_json(value: Any) -> bytes:
    # With no "<" in it, no upstream text can end the element. The script sets text, and never HTML.
    return json.dumps(value, separators=(",", ":"), default=str).encode().replace(b"<", b"\\u003c")


def size_of(value: Any) -> int:
    return len(as_page_json(value)) + len(",")


def sized(items: Iterable[Any]) -> Iterator[tuple[Any, int]]:
    return ((item, size_of(item)) for item in items)


def fill(parts: list[Part]) -> list[str]:
    """Lets the part that has taken the least take its next item, until the page is full. Says what is left out."""
    waiting = [(0, position) for position in range(len(parts))]
    room = PAGE_BYTES
    while waiting and room > 0:
        taken, position = heapq.heappop(waiting)
        part = parts[position]
        if next_item := next(part.items, None):
            item, size = next_item
            if size > ITEM_BYTES:
                part.is_cut = True
                size = 0
            else:
                part.kept.append(item)
            room -= size
            heapq.heappush(waiting, (taken + size, position))
    for _, position in waiting:
        parts[position].is_cut = True
    return _left_out(parts)


def _left_out(parts: list[Part]) -> list[str]:
    totals: Counter[str] = Counter()
    missing: Counter[str] = Counter()
    for part in parts:
        totals[part.noun] += part.total
        if part.is_cut:
            missing[part.noun] += part.total - len(part.kept)
    return [f"{number:,} of {totals[noun]:,} {noun}" for noun, number in missing.items() if number]
