"""Learning thresholds and fusions from detectors' marks, and judging them on other images."""
