"""Receipts, and what is rendered from them: the manifest, the proofs, the README and the notices."""
