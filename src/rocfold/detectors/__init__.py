"""Matching marks to targets, thresholds for each class, and the fusion of detectors."""
