"""Targets and detectors' marks on images: reading, joining and writing their files."""
