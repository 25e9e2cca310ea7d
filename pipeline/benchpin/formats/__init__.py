"""What a release is made of. A released format never changes; `earlier.py` alone knows the older ones."""
