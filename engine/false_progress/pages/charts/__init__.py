"""Chart types. Each turns tidy rows into a `Panel`, which a `Figure` lays out.

Rows have the columns `series`, `at` (the position or label) and `mean`, and may have `low` and
`high`. The marks, tooltips, table view and CSV download all come from those same rows.
"""
