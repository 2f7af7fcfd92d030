"""Charts, pages and the report, made from tables. Nothing here runs an attack."""
