"""What can be recovered of the counts behind a record that has none.

A rate among n unweighted events is a fraction whose denominator divides n. So the least common
denominator of a class's rates is the fewest events that the class can have had.
"""

import math
from fractions import Fraction

import numpy as np

from rocfold.core.arrays import Floats

# Beyond this, a number that is no such fraction would too often be taken for one.
_MOST_EVENTS = 1_000_000


def fewest_events(shares: Floats) -> int:
    """Return the fewest events that can have exactly these shares, or 0 if no count gives them."""
    if np.isnan(shares).any():
        return 0
    events = 1
    for share in np.unique(shares).tolist():
        fraction = Fraction(share).limit_denominator(_MOST_EVENTS)
        events = math.lcm(events, fraction.denominator)
        if events > _MOST_EVENTS or not math.isclose(fraction, share, rel_tol=1e-15):
            return 0
    return events
