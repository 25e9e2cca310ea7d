"""Lists the audit rules of tau2, in the order in which they run."""

from benchpin.families.tau2.rules import (
    airline,
    amounts,
    banking,
    caller_ids,
    callers,
    calls,
    ids,
    prose,
    retail,
    scores,
    structure,
)

_MODULES = (structure, ids, calls, scores, airline, retail, banking, callers, caller_ids, amounts, prose)
RULES = (*(rule for module in _MODULES for rule in module.RULES), *scores.REPLAYED)
