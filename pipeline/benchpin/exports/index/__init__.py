"""`benchpin export index`: a static package index (PEP 503) of every released version."""
