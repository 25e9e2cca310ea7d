"""`benchpin diff`: compares two releases by meaning, and says whether their scores compare."""
