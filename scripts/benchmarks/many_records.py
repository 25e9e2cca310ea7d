"""Makes a workspace with one generic domain of many records, as phone calls or as plain questions.

usage: many_records.py calls-COUNT | questions-COUNT
"""

import random
import sys
from pathlib import Path

from benchpin.readers.json_format import write_json_lines
from benchpin.workspace.create import create_workspace, write_repository
from benchpin.workspace.yaml_edits import edit_params

root = Path(sys.argv[1])
(kind, count) = sys.argv[1].split("-")
rng = random.Random(0)
words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 8))) for _ in range(2000)]
records = (
    {
        "id": f"t{number}",
        "goal": " ".join(rng.choices(words, k=30)) + ".",
        "facts": {"order": f"A{number:06}", "city": rng.choice(words)},
        "answer": " ".join(rng.choices(words, k=10)),
    }
    for number in range(int(count))
)
create_workspace(root, empty=True)
commit = write_repository(root / "upstream", {"v1": {"records.jsonl": write_json_lines(records)}})["v1"]
asked = {"goal": "goal", "information": ["facts"]} if kind == "calls" else {"input": "goal"}
scenarios = {"file": "records.jsonl", **asked, "expected": "answer"}
recipe = {"family": "generic", "source": "up", "files": [{"from": "records.jsonl"}], "scenarios": scenarios}
source = {"url": "upstream", "commit": commit, "license": "MIT"}
edit_params(root, [(("sources", "up"), source), (("domains", "many"), recipe)])
