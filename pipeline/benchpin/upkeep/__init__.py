"""Keeps a workspace current: finds what upstream has released, bumps the pin, and proposes the change."""
