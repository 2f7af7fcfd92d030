"""Chart types. Each is a `Panel` of tidy rows, which a `Figure` lays out."""
