"""Supplies what releases before format 4 do not state. They stay as they are, and so does this."""

from typing import Any

SCENARIO_CLASSES = {"eva": "EvaScenario", "tau2": "Tau2Scenario"}
"""By family, for an index of format 1."""
_UNSOUND = (
    *("idle-agent-passes", "empty-input", "conflicting-answers", "missing-answer", "placeholder-answer"),
    *("answer-not-a-choice", "right-choice-twice"),
)
_UNSOUND_IF_ACCEPTED = (*_UNSOUND, "cancellation-not-covered", "asserted-amount", "caller-cannot-log-in")


def unsound_by_findings(manifest: dict[str, Any], domain: str) -> set[str]:
    """Formats 2 and 3 list only what their audit found."""
    accepted = manifest.get("known_issues", [])
    issues = [each for each in accepted if each.get("severity") != "warning" or each["rule"] in _UNSOUND_IF_ACCEPTED]
    issues += [each for each in manifest.get("warnings", []) if each["rule"] in _UNSOUND]
    return {issue["scenario"] for issue in issues if issue["domain"] == domain}
