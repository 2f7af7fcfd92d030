"""The pinned public snapshots: what they are, where they come from and how to read them."""
