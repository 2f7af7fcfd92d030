"""One module for each evaluation harness, with `recognises` and `read`."""
