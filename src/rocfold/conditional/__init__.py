"""The policy that adapts a fusion of scores to each condition."""
