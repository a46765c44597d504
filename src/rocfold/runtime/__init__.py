"""How work is run: threads, progress, stopping and cached values."""
