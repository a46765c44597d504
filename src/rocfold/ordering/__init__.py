"""Events in order of a score: sorting, the cuts between scores, and sweeps over them."""
