"""The ROC function Υ of Oxley's Definition 3, in its three readings.

As printed, Υ needs a point exactly on the ray. On finite data that is almost always ∞, and
dominated points pass as frontier; hence the other two readings.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from rocfold.core.annotated_float import AnnotatedFloat
from rocfold.core.arguments import float_or_none, one_of
from rocfold.core.arrays import Floats, rates_of
from rocfold.core.errors import InputError
from rocfold.inputs.matrices import read_matrix
from rocfold.policies.public import Policy, bare_policy, public_policy
from rocfold.search.blending import TOLERANCE, Programme

if TYPE_CHECKING:
    from rocfold.manifold.manifold import Manifold

_ROUNDING_ANGLE = 1e-12


class RocValue(AnnotatedFloat):
    """A float that knows the policy or mixture that attains it, and that one's errors.

    If `exact` is false it is an upper bound: a policy that was not seen may do better.
    """

    policy: Policy | None
    errors: Floats | None
    exact: bool


def roc_function(manifold: "Manifold", direction: Any, reading: str, angle: Any) -> RocValue:
    reading, axes = one_of("`reading=`", reading, ("dominated", "mixed", "ray")), manifold._axes
    wanted = read_matrix(direction, "The direction").resolve(axes)
    if wanted[~axes.wrong].any():
        raise InputError("The direction is an error matrix, so its right decisions must be 0.")
    if reading == "ray":
        return _on_ray(manifold, wanted[axes.wrong], angle)
    if angle is not None:
        raise InputError(f"`angle=` applies to the reading 'ray', not to {reading!r}.")
    scales = _scale_to_cover(manifold._vectors, wanted[axes.wrong])
    best = int(scales.argmin())
    single = _value(scales[best], manifold.policy(best), manifold.errors[best], manifold.exact)
    return single if reading == "dominated" else _mixed(manifold, wanted, single, best)


def _value(scale: float, policy: Policy, errors: Floats, exact: bool) -> RocValue:
    if scale == np.inf:
        return RocValue(scale, policy=None, errors=None, exact=exact)
    return RocValue(scale, policy=policy, errors=errors, exact=exact)


def _scale_to_cover(errors: Floats, wanted: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.asarray(np.where(errors > 0, errors / wanted, 0.0).max(axis=-1))


def _on_ray(manifold: "Manifold", wanted: Floats, angle: Any) -> RocValue:
    """Theorem 1, over the whole error set."""
    widest = 0.0 if angle is None else float_or_none(angle)
    if widest is None or not 0 <= widest <= np.pi / 2:
        raise InputError(f"`angle=` must be from 0 to π/2 radians; got {angle!r}.")
    errors = manifold.error_set[:, manifold._axes.wrong]
    lengths, largest = np.linalg.norm(errors, axis=1), wanted.max()
    scales = np.where(lengths == 0, 0.0, np.inf)
    if largest > 0:
        length = np.linalg.norm(wanted / largest)
        unit = wanted / largest / length
        along = errors @ unit
        angles = np.arctan2(np.linalg.norm(errors - along[:, None] * unit, axis=1), along)
        scales = np.where(angles <= widest + _ROUNDING_ANGLE, lengths / length / largest, np.inf)
    best = int(scales.argmin())
    policy = public_policy(manifold._points.policy_at(best))
    return _value(
        scales[best], policy, manifold.error_set[best], manifold.exact and manifold._points.whole
    )


def _mixed(manifold: "Manifold", wanted: Floats, single: RocValue, start: int) -> RocValue:
    wrong = manifold._axes.wrong
    if float(single) == 0:
        return RocValue(0.0, policy=single.policy, errors=single.errors, exact=True)
    blender = manifold._blender()
    blender.add(bare_policy(manifold.policy(start)))
    cells, slopes = manifold._axes.error_cells, wanted[wrong]
    if single == np.inf:
        # An error that must be 0 is 0 in every policy of the mixture; first find one such policy.
        barred = cells[slopes == 0].sum(axis=0)
        found = blender.search(barred)
        if (rates_of(manifold._family.counts(found.policy)) * barred).any():
            proven = found.bound is not None and found.bound > 0
            return RocValue(np.inf, policy=None, errors=None, exact=proven)
        blender.add(found.policy)
    unit = slopes.max() or 1.0
    # The errors that must be 0 are magnified, so that none hides under the solver's tolerance.
    rows = cells * np.where(slopes > 0, 1, 1e9)[:, None, None]
    blend = blender.solve(Programme(0 * wanted, rows, 0 * slopes, slopes / unit))
    if blend is None or blend.rates[wrong & (wanted == 0)].any():
        return RocValue(single, policy=single.policy, errors=single.errors, exact=False)
    errors = np.where(wanted > 0, blend.rates, 0.0)
    scale = float(_scale_to_cover(errors[wrong], slopes))
    exact = blend.bound is not None and blend.value - blend.bound <= 100 * TOLERANCE * max(
        blend.value, 1e-3
    )
    if single <= scale:
        return RocValue(single, policy=single.policy, errors=single.errors, exact=exact)
    return RocValue(scale, policy=public_policy(blend.policy), errors=errors, exact=exact)
