"""The largest of a score per class, after offsets or multipliers."""
