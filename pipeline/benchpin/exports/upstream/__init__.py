"""`benchpin export upstream`: a source's files at upstream's own paths, with the patches."""
