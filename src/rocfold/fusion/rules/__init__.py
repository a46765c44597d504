"""Rules: maps from several systems' labels to one decision."""
