"""Families of policies, and the search for the best policy in each."""
