"""Defers the import of a family's rules and models, which most stages never use."""

from importlib import import_module
from typing import Any


class _Deferred:
    def __init__(self, module: str, name: str) -> None:
        self._module = module
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        return getattr(import_module(self._module), self._name)


def deferred(module: str, name: str) -> Any:
    """Returns a class attribute that stands for a name in a module, and imports the module when it is read."""
    return _Deferred(module, name)
