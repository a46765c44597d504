"""Long tables, which have a row for each event and system, read as if they had one per event."""
