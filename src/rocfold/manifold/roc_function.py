"""The ROC function Υ of Oxley's Definition 3, in its three readings.

As printed, Υ needs a point exactly on the ray. On finite data that is almost always ∞, and
dominated points pass as frontier; hence the other two readings.
"""

import numpy as np

from rocfold.core.annotated_float import AnnotatedFloat
from rocfold.core.arguments import float_or_none, one_of
from rocfold.core.arrays import Floats, rates_of
from rocfold.core.errors import InputError
from rocfold.inputs.matrices import read_matrix
from rocfold.manifold.bare_manifold import BareManifold
from rocfold.policies.public import Policy
from rocfold.search.blending import TOLERANCE, Programme
from rocfold.search.results import Blend

# Differences no larger than these are put down to rounding.
_ROUNDING_ANGLE = 1e-12
_ROUNDING_RATE = 1e-12
_ROUNDING_SCALE = 1e-8
# Errors that must be 0 are magnified, so that none hides under the solver's tolerance.
_MAGNIFICATION = 1e9
# The tolerance of a proof is relative to the value, but to no less than this.
_SMALLEST_VALUE = 1e-3


class RocValue(AnnotatedFloat):
    """The value of `Manifold.roc_function`, as a float that also has the policy that attains it.

    Attributes
    ----------
    policy : Policy or None
        The policy or random mixture that attains the value. It is None if the value is infinite.
    errors : numpy.ndarray or None
        That policy's error matrix.
    exact : bool
        Whether the value is exact. If not, it is an upper bound, because a policy that was not seen
        may do better.
    """

    policy: Policy | None
    errors: Floats | None
    exact: bool


def roc_function(
    manifold: BareManifold, direction: object, reading: str, angle: object
) -> RocValue:
    """Return the least α at which the errors α × `direction` can be had, under this reading."""
    reading = one_of("`reading=`", reading, ("dominated", "mixed", "ray"))
    wrong = manifold.axes.wrong
    wanted = read_matrix(direction, "The direction").resolve(manifold.axes)
    if wanted[~wrong].any():
        raise InputError("The direction is an error matrix, so its right decisions must be 0.")
    if reading == "ray":
        return _on_ray(manifold, wanted[wrong], angle)
    if angle is not None:
        raise InputError(f"`angle=` applies to the reading 'ray', not to {reading!r}.")
    scales = _scale_to_cover(manifold.vectors, wanted[wrong])
    best = int(scales.argmin())
    policy = manifold.published(manifold.policy(best))
    single = _value(scales[best], policy, manifold.errors[best], manifold.exact)
    if reading == "dominated":
        return single
    return _mixed(manifold, wanted, single, start=best)


def on_frontier(manifold: BareManifold, errors: object, reading: str, angle: object) -> bool:
    """Return whether Υ(errors) = 1 and, under "dominated", no policy beats them."""
    scale = roc_function(manifold, errors, reading, angle)
    if reading != "dominated":
        return abs(scale - 1) <= _ROUNDING_SCALE
    given = read_matrix(errors, "The errors").resolve(manifold.axes)
    matches = (np.abs(manifold.errors - given) <= _ROUNDING_RATE).all(axis=(1, 2))
    return bool(matches.any())


def _value(scale: float, policy: Policy, errors: Floats, exact: bool) -> RocValue:
    """Return the scale with its policy and errors. No policy attains an infinite one."""
    if scale == np.inf:
        return RocValue(scale, policy=None, errors=None, exact=exact)
    return RocValue(scale, policy=policy, errors=errors, exact=exact)


def _scale_to_cover(errors: Floats, wanted: Floats) -> Floats:
    """Return, for each error vector, the least α at which no error is above α × `wanted`."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.asarray(np.where(errors > 0, errors / wanted, 0.0).max(axis=-1))


def _on_ray(manifold: BareManifold, wanted: Floats, angle: object) -> RocValue:
    """Return Υ by Theorem 1: the shortest vector of the whole error set that is on the ray."""
    widest = 0.0 if angle is None else float_or_none(angle)
    if widest is None or not 0 <= widest <= np.pi / 2:
        raise InputError(f"`angle=` must be from 0 to π/2 radians; got {angle!r}.")
    errors = manifold.error_set[:, manifold.axes.wrong]
    lengths = np.linalg.norm(errors, axis=1)
    largest = wanted.max()
    if largest > 0:
        # Dividing by the largest first keeps the norm from overflowing or vanishing.
        length = np.linalg.norm(wanted / largest)
        unit = wanted / largest / length
        along = errors @ unit
        across = np.linalg.norm(errors - along[:, None] * unit, axis=1)
        is_on_ray = np.arctan2(across, along) <= widest + _ROUNDING_ANGLE
        scales = np.where(is_on_ray, lengths / length / largest, np.inf)
    else:
        scales = np.where(lengths == 0, 0.0, np.inf)
    best = int(scales.argmin())
    policy = manifold.published(manifold.points.policy_at(best))
    exact = manifold.exact and manifold.points.whole
    return _value(scales[best], policy, manifold.error_set[best], exact)


def _mixed(manifold: BareManifold, wanted: Floats, single: RocValue, start: int) -> RocValue:
    """Return Υ over random mixtures. `single` is Υ over single policies, attained at `start`."""
    if float(single) == 0:
        return RocValue(0.0, policy=single.policy, errors=single.errors, exact=True)
    wrong = manifold.axes.wrong
    cells = manifold.axes.error_cells
    slopes = wanted[wrong]
    blender = manifold.blender()
    blender.add(manifold.policy(start))
    if single == np.inf:
        # An error that must be 0 is 0 in every policy of the mixture; first find one such policy.
        barred = cells[slopes == 0].sum(axis=0)
        result = blender.search(barred)
        if (rates_of(manifold.family.counts(result.policy)) * barred).any():
            proven = result.bound is not None and result.bound > 0
            return RocValue(np.inf, policy=None, errors=None, exact=proven)
        blender.add(result.policy)
    unit = slopes.max() if slopes.any() else 1.0
    rows = cells * np.where(slopes > 0, 1, _MAGNIFICATION)[:, None, None]
    programme = Programme(costs=0 * wanted, rows=rows, limits=0 * slopes, slopes=slopes / unit)
    blend = blender.solve(programme)
    if blend is None or blend.rates[wrong & (wanted == 0)].any():
        return RocValue(single, policy=single.policy, errors=single.errors, exact=False)
    errors = np.where(wanted > 0, blend.rates, 0.0)
    scale = float(_scale_to_cover(errors[wrong], slopes))
    exact = _is_proven(blend)
    if single <= scale:
        return RocValue(single, policy=single.policy, errors=single.errors, exact=exact)
    return RocValue(scale, policy=manifold.published(blend.policy), errors=errors, exact=exact)


def _is_proven(blend: Blend) -> bool:
    """Return whether the mixture's value meets its bound, as nearly as the solver can tell."""
    if blend.bound is None:
        return False
    return blend.value - blend.bound <= 100 * TOLERANCE * max(blend.value, _SMALLEST_VALUE)
