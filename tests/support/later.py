"""A copy of this benchpin with other code, as a later version would have."""

import os
import shutil
from pathlib import Path

import benchpin

COMMENT = {"report/page/page.css": "/* A comment. */"}
INDEX_WRITER = {
    "families/index.py": "_before = Index.to_json\nIndex.to_json = lambda self: _before(self) + b'\\n'",
}
CSV_STEP = {
    "steps/convert.py": "_before = read_csv\n"
    "read_csv = lambda data, *rest: _before(data.replace(b'Paris', b'PARIS'), *rest)",
}


def search_path(*folders):
    """A PYTHONPATH with these folders first, that still leads to the benchpin under test."""
    return os.pathsep.join(filter(None, [*map(str, folders), os.environ.get("PYTHONPATH")]))


def later_benchpin(folder, additions):
    """Appends text to some of its files. Gives the environment in which `benchpin` is that copy."""
    copy = shutil.copytree(Path(benchpin.__file__).parent, folder / "benchpin")
    for name, text in additions.items():
        (copy / name).write_text((copy / name).read_text() + f"\n{text}\n")
    return {"PYTHONPATH": search_path(folder)}
