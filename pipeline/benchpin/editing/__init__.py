"""Makes and edits a workspace: `init`, `pin`, `add` and `upgrade`."""
