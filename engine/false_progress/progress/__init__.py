"""Was the progress real? Records, entries made of other entries, and scores on fresh items."""
