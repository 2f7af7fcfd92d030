"""Check a bundle with code that shares nothing with the engine that wrote it.

`recompute` is the way in. The constants here describe bundle format 1, and repeat the engine's on
purpose: a change to the engine must not change what an old bundle means.
"""
