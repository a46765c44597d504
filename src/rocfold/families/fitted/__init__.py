"""The policies that decide from the probabilities of a fitted transform."""
