"""DVC reads `params.yaml` with another YAML library. What the two would read differently is refused."""

import codecs
import re
from collections.abc import Iterator

import yaml

from benchpin.errors import BenchpinError
from benchpin.readers.text import read_text
from benchpin.readers.yaml_format import compose

_READ_AS = {
    "a date": re.compile(r"\d{4}-\d\d-\d\d|\d{4}-\d\d?-\d\d?([Tt]|\s+)\d\d?:\d\d:\d\d(\.\d*)?\s*(Z|[-+][\d:]+)?"),
    "a number": re.compile(r"[-+]?(0b[01_]+|0o[0-7_]*_[0-7_]*|0x\w*_\w*|(?=.*_)\d[\d_]*(\.[\d_]*)?([eE][-+]?\d+)?)"),
    "a mark of YAML's own": re.compile(r"=|[-+]?\.(inf|Inf|INF|nan|NaN|NAN)"),
}
_NOT_TEXT = re.compile(r"~|null|Null|NULL|true|True|TRUE|false|False|FALSE|[-+]?\d+(\.\d*)?")


def check_dvc_reads_alike(data: bytes, file: str) -> None:
    """Checks that DVC can read the file, and takes no unquoted text for another type."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise BenchpinError("it is saved as UTF-16, which DVC cannot read", file=file, fix="save it as UTF-8")
    for node, is_key in _scalars(compose(read_text(data, file), file)):
        kinds = [kind for kind, pattern in _READ_AS.items() if pattern.fullmatch(node.value)]
        if is_key and _NOT_TEXT.fullmatch(node.value):
            kinds.append("a key that is not text")
        if kinds and not node.style:
            place = f"line {node.start_mark.line + 1}"
            fix = f'put it in quotes: "{node.value}"'
            raise BenchpinError(f"DVC reads {node.value} as {kinds[0]}", file=file, place=place, fix=fix)


def _scalars(node: yaml.Node | None, *, is_key: bool = False) -> Iterator[tuple[yaml.ScalarNode, bool]]:
    if isinstance(node, yaml.ScalarNode):
        yield node, is_key
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _scalars(item)
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield from _scalars(key, is_key=True)
            if key.value != "max_file_bytes":  # Both read 5_000_000 as the same size.
                yield from _scalars(value)
