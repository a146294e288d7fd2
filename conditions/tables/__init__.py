"""The one reader for tables, as Excel, R and people save them, and the one writer."""
