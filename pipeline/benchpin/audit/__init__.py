"""`benchpin audit`: runs the families' rules over the fixtures, and lists the faults that they find."""
