"""Reads upstream at a pinned commit: from git, the hub, a mirror, a folder or an archive of sources."""
