"""Sets up in a workspace what no command of benchpin's does.

usage: workspaces.py calls | tau2 | accept-all | key FILE
"""

import sys
from pathlib import Path

from benchpin.workspace import Workspace
from benchpin.workspace.acceptances import accept, build_in_memory
from benchpin.workspace.yaml_edits import edit_params
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

HERE = Path()
UPSTREAM = {"url": "../up", "commit": "0" * 40, "license": "MIT"}

match sys.argv[1:]:
    case ["calls"]:
        scenarios = {"file": "records.jsonl", "goal": "goal", "information": ["facts"], "expected": "answer"}
        recipe = {"family": "generic", "source": "up", "files": [{"from": "records.jsonl"}], "scenarios": scenarios}
        edit_params(HERE, [(("sources", "up"), UPSTREAM), (("domains", "up"), recipe)])
    case ["tau2"]:
        names = ("tau2_airline", "tau2_retail", "tau2_telecom", "eva_airline")
        edit_params(
            HERE,
            [
                (("sources",), {"up": UPSTREAM}),
                (("routes",), None),
                (("accepted",), None),
                *((("domains", name), None) for name in ("eva_itsm", "eva_medical_hr")),
                *((("domains", name, "source"), "up") for name in names),
            ],
        )
    case ["accept-all"]:
        workspace = Workspace(HERE)
        findings = build_in_memory(workspace, workspace.domains).audit.findings
        for domain, rule in sorted({(each.domain, each.rule) for each in findings if each.blocks}):
            accept(Workspace(HERE), domain, rule, [], "Only its speed matters here.")
    case ["key", file]:
        key = Ed25519PrivateKey.generate()
        Path(file).write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    case _:
        sys.exit(__doc__)
