"""The maintainer's report, as HTML and as Markdown, from the content of `report.json`."""
