"""Learners: procedures from events and a goal to a policy, and their cross-validation."""
