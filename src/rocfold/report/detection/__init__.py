"""The results of `detections` as people read them."""
