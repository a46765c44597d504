"""The decision of least expected cost, from probabilities."""
