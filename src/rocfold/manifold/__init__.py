"""Curves and summaries: everything that a family can reach, not only its best point."""
