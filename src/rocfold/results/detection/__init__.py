"""What `detections` returns, and the `check` of its policies."""
