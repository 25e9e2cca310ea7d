"""`benchpin verify`: proves that a release holds what its pinned commits and recipes give."""
