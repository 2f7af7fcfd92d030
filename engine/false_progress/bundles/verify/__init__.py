"""Check a bundle: its tables against its records, and its records against each other.

Summaries are recomputed by the studies' own code, from the records that each study declares.
Selection, ranks and item scores are checked by `reference`, which shares no code with the engine.
"""
