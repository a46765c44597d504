"""Files that rocfold writes: atomic replacement, JSON fields and spreadsheet-safe CSV."""
