"""The audit: what the item scores say of past progress, and its page."""
