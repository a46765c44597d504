"""Exact results for events that do not fit in memory, on Dask."""
