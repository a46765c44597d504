"""How sure the results are: held-out validation, intervals and the verdict."""
