"""Thresholds and cut-points on one score."""
