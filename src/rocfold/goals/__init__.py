"""What "best" means: a functional with its limits, as something that a search minimises."""
