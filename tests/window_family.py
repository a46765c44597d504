"""A whole new family in one module: the positive class is a window on one score.

docs/development.md uses it as its example. Nothing in the package knows of it.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from rocfold.core.errors import InputError
from rocfold.core.systems import SCORE
from rocfold.families.system import SystemFamily
from rocfold.policies.system import SystemPolicy
from rocfold.search.results import SearchResult

COARSE_EDGES = 9


def decide_window(policy, scores):
    inside = math.fabs(scores[0] - policy["centre"]) <= policy["radius"]
    return policy["decisions"][int(inside)]


@dataclass(frozen=True, eq=False, repr=False)
class WindowPolicy(SystemPolicy):
    centre: float
    radius: float

    kind = "window"
    forms = (SCORE,)
    standalone_decide = decide_window

    def __str__(self):
        return f"{self.decisions[1]} if {self.source.name} is {self.centre:g} ± {self.radius:g}"

    def condition(self, code):
        return f"{self.source.name} is {'' if code else 'not '}{self.centre:g} ± {self.radius:g}"

    def decide_from(self, values):
        return (np.abs(values - self.centre) <= self.radius).astype(int)

    def parameters(self):
        return {"centre": self.centre, "radius": self.radius}

    def attributes(self, publish):
        return self.parameters()

    @classmethod
    def from_fields(cls, fields, decisions, source):
        return cls(decisions, source, fields.number("centre"), fields.number("radius"))


class WindowFamily(SystemFamily):
    """Searches a coarse grid of windows, and every window if `effort=` pays for them."""

    kind = "window"
    policy_type = WindowPolicy
    takes_effort = True

    @classmethod
    def check(cls, events, system):
        super().check(events, system)
        if events.axes.shape != (2, 2):
            raise InputError("A window needs two classes and two decisions.")

    def minimise(self, losses, start=None):
        windows = self._windows(COARSE_EDGES) + ([start] if start else [])
        return SearchResult(min(windows, key=lambda window: losses.total(self.decide(window))))

    def prove(self, losses, result, effort):
        size = len(self.events)
        if effort is None or effort < size**3:
            return result
        best = min(self._windows(size + 1), key=lambda window: losses.total(self.decide(window)))
        return SearchResult(best, bound=losses.total(self.decide(best)))

    def climb(self, start, outcomes, objective):
        return self.first_best([start, *self._windows(COARSE_EDGES)], outcomes, objective)

    def _windows(self, count):
        """The windows between about this many edges, after one that holds nothing."""
        levels = np.unique(self.outputs)
        edges = np.r_[levels[0] - 1, (levels[:-1] + levels[1:]) / 2, levels[-1] + 1]
        edges = edges[np.unique(np.linspace(0, len(edges) - 1, count).round().astype(int))]
        bounds = [(1.0, -1.0), *itertools.combinations(edges.tolist(), 2)]
        return [
            WindowPolicy(self.decisions, self.source, (low + high) / 2, (high - low) / 2)
            for low, high in bounds
        ]
