"""Keeping a large table from overfitting, by shrinking its cells."""

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.fusion.rules.evidence import Evidence, probabilities_from
from rocfold.goals.losses import Losses

# In events: how much the systems' separate records count against a cell's own events.
STRENGTH = 4.0


def shrunk_losses(cell_losses: Floats, tuples: Ints, evidence: Evidence, losses: Losses) -> Floats:
    """Return each cell's loss by decision, plus that of a few events that follow the evidence."""
    expected_losses = probabilities_from(evidence.log_odds(tuples)) @ losses.table
    return np.asarray(cell_losses + STRENGTH * losses.weights.mean() * expected_losses)
