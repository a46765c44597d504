"""Functionals: one number from a confusion, with the direction in which it is better."""
