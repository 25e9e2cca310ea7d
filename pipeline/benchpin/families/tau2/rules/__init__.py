"""Lists the audit rules of tau2, in the order in which they run."""

from benchpin.families.tau2.rules import airline, banking, callers, calls, prose, retail, scores, structure

_MODULES = (structure, calls, scores, airline, retail, banking, callers, prose)
RULES = (*(rule for module in _MODULES for rule in module.RULES), *scores.REPLAYED)
