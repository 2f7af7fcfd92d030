"""Tables of item scores: any file or frame becomes a `Table`, whose layout is then read."""
