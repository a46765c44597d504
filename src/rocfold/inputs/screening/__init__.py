"""Columns that could pass for a classifier's output, but whose values show that they are not."""
