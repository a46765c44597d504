"""A band that holds a whole FROC curve, from bounds on both its coordinates at some thresholds.

The true curve rises. So it lies above a threshold's least share found from that threshold's most
false alarms on, and below its most found up to its fewest false alarms.
"""

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.marks import Scenes
from rocfold.detectors.matching import Matched
from rocfold.inference.unit_ratios import UnitRatio

_THRESHOLDS_OF_EACH_KIND = 40
# Each bound gets the band's risk divided by this. The curve leaves the band only if both bounds of
# a threshold fail, or one by far, and neighbours fail together; simulation shows this to be enough.
_SHARES_OF_RISK = 8


def froc_band(
    ranked: Matched, scenes: Scenes, rates: Floats, risk: float, widening: float
) -> tuple[Floats, Floats]:
    """Return the least and the most found at each rate. The marks are by falling score."""
    if not len(scenes.counted):
        return np.full(rates.shape, np.nan), np.full(rates.shape, np.nan)
    tail = risk / _SHARES_OF_RISK
    sizes = scenes.by_unit(scenes.counted.images)
    hits = np.zeros(len(sizes))
    alarms = np.zeros(len(sizes))
    low = np.zeros(rates.shape)
    high = np.ones(rates.shape)
    start = 0
    for end in _ends(ranked).tolist():
        further = ranked.take(np.arange(start, end))
        start = end
        hits += scenes.by_unit(further.images, further.is_hit)
        alarms += scenes.by_unit(further.images, ~further.is_hit)
        least, most = UnitRatio(hits, sizes, is_share=True).estimate(widening, tail).interval
        alarm_rate = UnitRatio(alarms, scenes.unit_areas, is_share=False)
        fewest_alarms, most_alarms = alarm_rate.estimate(widening, tail).interval
        low = np.where(rates >= most_alarms, np.maximum(low, least), low)
        # No threshold finds more than keeping every mark does.
        is_capped = (rates < fewest_alarms) | (end == len(ranked))
        high = np.where(is_capped, np.minimum(high, most), high)
    return low, high


def _ends(ranked: Matched) -> Ints:
    """Return how many marks each threshold keeps: even steps of hits, growing ones of alarms."""
    alarms = np.flatnonzero(~ranked.is_hit)
    hits = np.flatnonzero(ranked.is_hit)
    places = [np.zeros(0, np.int64)]
    if len(alarms):
        ranks = np.geomspace(1, len(alarms), _THRESHOLDS_OF_EACH_KIND).astype(np.int64) - 1
        places.append(alarms[ranks])
    if len(hits):
        ranks = np.linspace(0, len(hits) - 1, _THRESHOLDS_OF_EACH_KIND).astype(np.int64)
        places.append(hits[ranks])
    # A threshold keeps all the marks of one score or none. These stop just short of a score.
    rising = -ranked.scores
    return np.unique(np.r_[np.searchsorted(rising, rising[np.concatenate(places)]), len(ranked)])
