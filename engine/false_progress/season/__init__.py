"""A live board in one private file: its storage, its items, and what it publishes."""
