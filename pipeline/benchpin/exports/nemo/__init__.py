"""NeMo Labs Voice Agent: its data folder, its scenario modules and its scripts."""
