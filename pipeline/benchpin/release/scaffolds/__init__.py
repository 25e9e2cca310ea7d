"""Python modules with a class for each scenario, for our wheel and for NeMo."""
