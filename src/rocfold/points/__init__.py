"""Operating points: a policy with the figures that come from applying it."""
