"""The joint rates of two systems' labels, from their separate rates and an assumption.

Each system's rates have shape (pairs, classes, labels): one operating point for each pair. The
joint rates have shape (pairs, classes, first system's label, second system's label).
"""

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask, divide

# A correlation for each class, or "best" or "worst".
Assumption = Floats | str

# A joint rate that is no further below zero is zero but for rounding.
_ROUNDING = 1e-12


def correlated(first: Floats, second: Floats, correlation: Floats) -> tuple[Floats, Mask]:
    """Return the joint rates at this correlation, and which pairs can be so correlated.

    The correlation is between being right; with two classes, that is between the labels. Which
    error each system makes is otherwise independent.
    """
    right = np.eye(first.shape[1])
    p = (first * right).sum(axis=2)
    q = (second * right).sum(axis=2)
    covariance = correlation * np.sqrt(np.maximum(p * (1 - p) * q * (1 - q), 0))
    first_shift = _towards_right(first, p)
    second_shift = _towards_right(second, q)
    joint = first[..., :, None] * second[..., None, :]
    joint += covariance[..., None, None] * first_shift[..., :, None] * second_shift[..., None, :]
    is_possible = (joint >= -_ROUNDING).all(axis=(1, 2, 3))
    return np.maximum(joint, 0), np.asarray(is_possible)


def _towards_right(rates: Floats, right_rates: Floats) -> Floats:
    """Return how the rates change as a unit moves from the errors, pro rata, to the right label."""
    right = np.eye(rates.shape[1])
    error_shares = divide(rates * (1 - right), 1 - right_rates[..., None])
    return np.asarray(right - np.nan_to_num(error_shares, posinf=0))


def extreme(first: Floats, second: Floats, decided: Ints, best: bool) -> Floats:
    """Return the joint rates with these margins that make a rule right most, or least, often.

    `decided` is the rule's decision for each label of the first system and of the second.
    """
    classes = first.shape[1]
    is_right = decided == np.arange(classes)[:, None, None]
    gains = is_right * (1.0 if best else -1.0)
    if classes == 2:
        return _frechet_bounds(first, second, gains)
    return _best_transport(first, second, gains)


def _frechet_bounds(first: Floats, second: Floats, gains: Floats) -> Floats:
    """Return the joint rates of most gain for two classes.

    One cell is free and the gain is linear in it, so it goes to one of Fréchet's bounds.
    """
    p = first[..., 0]
    q = second[..., 0]
    slope = gains[:, 0, 0] + gains[:, 1, 1] - gains[:, 0, 1] - gains[:, 1, 0]
    both = np.where(slope > 0, np.minimum(p, q), np.maximum(p + q - 1, 0))
    joint = np.stack([both, p - both, q - both, 1 - p - q + both], axis=-1)
    return np.asarray(np.maximum(joint, 0).reshape(len(first), 2, 2, 2))


def _best_transport(first: Floats, second: Floats, gains: Floats) -> Floats:
    """Return the joint rates of most gain, by one linear programme for all pairs and classes."""
    from scipy import sparse
    from scipy.optimize import linprog

    pairs, classes, _ = first.shape
    ones = np.ones((1, classes))
    identity = np.eye(classes)
    row_and_column_sums = np.vstack([np.kron(identity, ones), np.kron(ones, identity)])
    answer = linprog(
        -np.tile(gains.ravel(), pairs),
        A_eq=sparse.kron(sparse.eye(pairs * classes), row_and_column_sums),
        b_eq=np.concatenate([first, second], axis=2).ravel(),
    )
    return np.asarray(np.maximum(answer.x, 0).reshape(pairs, classes, classes, classes))
