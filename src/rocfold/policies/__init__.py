"""What every policy is, and the kinds that are built from other policies."""
