"""Saving, loading and exporting policies."""
