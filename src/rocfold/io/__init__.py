"""Score tables, cost files and policy files."""
