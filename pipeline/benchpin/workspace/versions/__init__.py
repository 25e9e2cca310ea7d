"""A workspace's versions: its git revisions and tags, and the data that DVC stores for them."""
