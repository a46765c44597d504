"""Maps from some systems' outputs to one new system's, and the fusion of scores among them."""
