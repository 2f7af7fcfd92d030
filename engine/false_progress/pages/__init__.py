"""What every page shares: charts, Markdown and wording."""
