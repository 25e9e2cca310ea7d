"""The report: one page that holds its own data, style and script."""

import base64
import hashlib
import json
from pathlib import Path
from typing import Any

from benchpin.engine.toolbox import Toolbox
from benchpin.errors import some
from benchpin.families import Domain, Family
from benchpin.provenance.manifest import Manifest
from benchpin.provenance.tree import Tree
from benchpin.review.changes import Diff
from benchpin.runtime.catalog import make_scenario
from benchpin.runtime.scenario import read_index
from benchpin.runtime.store import INDEX

_PAGE = Path(__file__).parent / "page"


def render_report(tree: Tree, findings: list[dict[str, Any]], toolbox: Toolbox, diff: Diff | None = None) -> bytes:
    manifest, domains = tree.typed_manifest(), tree.domains()
    texts: dict[str, int] = {}  # Most prompts of a domain's agent are the same text, which is kept once.
    data = {
        "release": manifest and manifest.model_dump(include={"version", "max_file_bytes", "sources"}),
        "files": [{"path": name, "size": len(content)} for name, content in tree.files.items()],
        "lineage": _lineage(manifest) if manifest else [],
        "scenarios": [each for domain in domains.values() for each in _scenarios(tree, domain, toolbox, texts)],
        "texts": list(texts),
        "findings": findings,
        "diff": diff and diff.as_json(),
    }
    style, script = ((_PAGE / name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
    slots = {
        "SCRIPT_HASH": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "STYLE": style,
        "SCRIPT": script,
        # With no "<" in it, no upstream text can end the element. The script sets text, and never HTML.
        "DATA": json.dumps(data, separators=(",", ":"), default=str).replace("<", "\\u003c"),
    }
    page = (_PAGE / "page.html").read_text(encoding="utf-8")
    for slot, content in slots.items():
        page = page.replace(f"@{slot}@", content)
    return page.encode()


def _lineage(manifest: Manifest) -> list[dict[str, Any]]:
    return [
        {
            "domain": name,
            "source": receipt.source,
            "inputs": some((item.path for item in receipt.inputs_for(output)), 2),
            "steps": [str(step) for step in receipt.steps_of(output)],
            "files": output.stored_as,
        }
        for name, domain in manifest.domains.items()
        for receipt, output in domain.outputs()
    ]


def _scenarios(tree: Tree, domain: Domain, toolbox: Toolbox, texts: dict[str, int]) -> list[dict[str, Any]]:
    if INDEX not in domain.files:
        return []
    family = toolbox.family_of(domain) or Family()
    records, listed = family.records(domain), []
    for entry in read_index(tree, domain.name)["scenarios"]:
        if entry["upstream_id"] not in records:
            continue  # A folder that was edited by hand.
        scenario = make_scenario(tree, domain.name, entry["name"])
        policy = scenario.policy
        briefing = scenario.get_agent_prompt().removesuffix(policy)
        listed.append(
            {
                "name": scenario.name,
                "domain": domain.name,
                "id": scenario.upstream_id,
                "signals": scenario.success_signals,
                "user": [texts.setdefault(scenario.get_user_prompt(), len(texts))],
                "agent": [texts.setdefault(text, len(texts)) for text in (briefing, policy)],
                "change": family.expected_change(records[scenario.upstream_id]),
            }
        )
    return listed
