"""The maintainer's report in words, as HTML and as Markdown, from its findings and tables."""
