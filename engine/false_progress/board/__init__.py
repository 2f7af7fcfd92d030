"""A live board: `Leaderboard`, `Season`, and the public page."""
