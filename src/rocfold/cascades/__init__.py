"""Policies that ask their systems in turn, and stop when asking on is not worth its price."""
