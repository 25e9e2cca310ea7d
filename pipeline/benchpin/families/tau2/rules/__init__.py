"""The audit rules of tau2."""

from benchpin.families.tau2.rules import airline, banking, calls, ids, prose, retail, scores, structure

RULES = tuple(rule for each in (structure, ids, calls, scores, airline, retail, banking, prose) for rule in each.RULES)
RULES += tuple(scores.REPLAYED)
