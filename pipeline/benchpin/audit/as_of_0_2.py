"""Gives an audit as 0.2.0 listed it in a manifest, so that new rules do not void the proof of its releases."""

from benchpin.audit.findings import Audit, Finding
from benchpin.families import FAMILIES
from benchpin.families.rules import BY_WORDING
from benchpin.formats.early_builders import rules_of_0_2


def as_of_0_2(audit: Audit) -> Audit:
    """Drops the findings of newer rules, and gives the others the severity that they had. A plugin's stay."""
    severities = rules_of_0_2()
    shipped = {rule.name for family in FAMILIES.values() for rule in family.rules}
    newer = {"data-licence-differs", *shipped} - severities.keys()

    def as_it_was(finding: Finding) -> Finding:
        if not finding.message.endswith(BY_WORDING) or finding.rule not in severities:
            return finding
        message = finding.message.removesuffix(BY_WORDING)
        return finding.model_copy(update={"severity": severities[finding.rule], "message": message})

    findings = [as_it_was(finding) for finding in audit.findings if finding.rule not in newer]
    return Audit(findings=findings, rules=audit.rules)
