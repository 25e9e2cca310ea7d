"""Git, the hub and mirrors: the only code that touches a network."""
