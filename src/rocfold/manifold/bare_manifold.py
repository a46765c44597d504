"""The ROC manifold as the library works with it. Users hold it inside a `Manifold`."""

import copy
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints, frozen, rates_of
from rocfold.core.tabular import Columns
from rocfold.manifold.frontier import hull_corners, non_dominated
from rocfold.manifold.policy_texts import policy_texts
from rocfold.policies.base import BarePolicy
from rocfold.policies.public import Policy, public_policy
from rocfold.runtime.caching import cached_property
from rocfold.search.blending import Blender
from rocfold.search.family import AnyFamily
from rocfold.search.results import Points

# A sampled manifold starts with the best policies for random costs: one for every so many points.
POINTS_PER_SEARCH = 8


class BareManifold:
    """Of the `points` seen in a family, those that no other beats on every error at once.

    `kept` holds their places among the points, in ascending order of their errors. An index into
    the manifold is an index into `kept`. With `most`, only so many are kept: the first seen.
    """

    def __init__(
        self, family: AnyFamily, points: Points[Any], exact: bool, most: int | None = None
    ) -> None:
        self.family = family
        self.points = points
        self.exact = exact
        self.axes = family.events.axes
        kept = non_dominated(rates_of(points.counts)[:, self.axes.wrong])
        if most is not None:
            first_seen = np.argsort(kept)[:most]
            kept = kept[np.sort(first_seen)]
        self.kept: Ints = kept

    def __len__(self) -> int:
        return len(self.kept)

    def rates(self) -> Floats:
        """Return each point's P(decision | truth), with shape (points, classes, decisions)."""
        return rates_of(self.points.counts[self.kept])

    @cached_property
    def errors(self) -> Floats:
        """The rates, with the right decisions set to zero."""
        return frozen(self.rates() * self.axes.wrong)

    @cached_property
    def error_set(self) -> Floats:
        """The errors of all the points seen, dominated or not."""
        return frozen(rates_of(self.points.counts) * self.axes.wrong)

    @property
    def vectors(self) -> Floats:
        """The errors alone, as one row for each point."""
        return self.errors[:, self.axes.wrong]

    @cached_property
    def corners(self) -> Ints:
        """The indices of the points that no random mixture of the others matches."""
        return hull_corners(self.vectors)

    def counts(self, index: int | Ints) -> Floats:
        """Return the confusion at one index, or the confusions at several."""
        return np.asarray(self.points.counts[self.kept[index]])

    def policy(self, index: int) -> BarePolicy:
        """Return the policy whose errors are `errors[index]`."""
        policy: BarePolicy = self.points.policy_at(int(self.kept[index]))
        return policy

    def published(self, policy: BarePolicy) -> Policy:
        """Return a policy of the family as users hold it. It cannot be saved over an input."""
        return public_policy(policy, None, self.axes.input_files)

    def hull(self) -> Self:
        """Return the manifold of the `corners` alone."""
        hull = copy.copy(self)
        hull.kept = self.kept[self.corners]
        # The copy has the whole manifold's cached values.
        hull.errors = frozen(self.errors[self.corners])
        hull.corners = np.arange(len(hull))
        return hull

    def blender(self) -> Blender:
        """Return a new search for mixtures, which tries the points seen before the family."""
        return Blender(self.family, self.points, complete=self.exact)

    def error_columns(self) -> Columns:
        """Return a column for each error, named truth:decision."""
        columns = {}
        for truth, decision in np.argwhere(self.axes.wrong):
            name = f"{self.axes.labels[truth]}:{self.axes.decisions[decision]}"
            columns[name] = self.errors[:, truth, decision].tolist()
        return columns

    def table(self) -> Columns:
        """Return a row for each point, with its errors and its policy in words and as JSON."""
        texts = policy_texts(self.points, self.kept)
        return {
            "exact": [self.exact] * len(self),
            "on_hull": np.isin(np.arange(len(self)), self.corners).tolist(),
            **self.error_columns(),
            "description": texts.descriptions,
            "policy": texts.documents,
        }
