"""What `evaluate` and `fuse` return, and how it is put together."""
