"""The goal of a search, and its saved form in a policy's `tuned_for`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, divide
from rocfold.core.axes import Axes
from rocfold.core.confusion import by_name
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.merging import Merging
from rocfold.core.priors import Priors
from rocfold.functionals.base import BareFunctional
from rocfold.functionals.rates import rate_between, rate_named
from rocfold.functionals.ratios import RISK
from rocfold.functionals.registry import FUNCTIONALS, SYNONYMS
from rocfold.goals.limits import Limit, checked_limit
from rocfold.goals.prices import Prices
from rocfold.inputs.matrices import read_matrix
from rocfold.storage.json_fields import Document, Fields


@dataclass(frozen=True)
class Goal:
    """What "best" means: a functional, any limits, and the effort to spend on a proof."""

    functional: BareFunctional
    limits: tuple[Limit, ...] = ()
    effort: int | None = None
    # Under a guarantee, the chance allowed that this search's policy breaks a limit on new events.
    risk: float | None = None
    confidence: float | None = None
    seed: int = 0
    # Whether rival searches are chosen among without the events that test their guarantees.
    chooses_before_testing: bool = False
    # Whether the guarantee is of the mean of the groups' own rates.
    guarantees_groups: bool = False
    # The columns of the conditions in each of which the limits must hold, as `by=` names them.
    in_each_of: tuple[str, ...] = ()
    prices: Prices | None = None
    # Whether only the policy will be used, as in a fold, and not a bound or a mixture.
    wants_only_policy: bool = False

    def shared_among(self, rivals: int) -> "Goal":
        """Return the goal for one of several searches, of which the best is then taken.

        A choice that looks at the tests may pick the luckiest, so each runs its part of the risk.
        """
        if self.risk is None or self.chooses_before_testing:
            return self
        return replace(self, risk=self.risk / rivals)

    def with_limits_in_each(self, columns: Iterable[str]) -> "Goal":
        """Return the goal whose limits must hold in each condition of these columns, if any."""
        columns = tuple(columns)
        limits = tuple(replace(limit, in_each=bool(columns)) for limit in self.limits)
        return replace(self, limits=limits, in_each_of=columns)

    @property
    def functionals(self) -> list[BareFunctional]:
        """The functional that is optimised, and then those that are limited."""
        return [self.functional, *(limit.functional for limit in self.limits)]

    @property
    def priors(self) -> Priors | None:
        """The first stated priors, if there are any."""
        stated = (functional.priors for functional in self.functionals)
        return next((priors for priors in stated if priors is not None), None)

    def cost_matrix(self, axes: Axes) -> Floats | None:
        """Return the costs of the first Bayes cost that is optimised or limited, if any."""
        for functional in self.functionals:
            if functional.takes_costs:
                return functional.cost_matrix(axes)
        return None

    def shares(self, axes: Axes, totals: Floats) -> Floats:
        """Return the priors in use: the stated ones, or else those of these class totals."""
        return _shares(self.priors, axes, totals)

    def event_shares(self, events: Events) -> Floats:
        """Return each event's share of a mean over events, at the priors in use."""
        per_weight = divide(self.shares(events.axes, events.totals), events.totals)
        return np.asarray(per_weight[events.codes] * events.weights_or_ones)

    def mean_price(self, events: Events, paid: Floats) -> float:
        """Return the mean of what these events paid, at the priors in use."""
        if np.ptp(paid) == 0:
            return float(paid[0])
        return float(np.average(paid, weights=self.event_shares(events)))

    def saved(self, axes: Axes, totals: Floats) -> Document:
        """Return the goal as JSON holds it, for events with these axes and class totals.

        `costs` and `priors` hold for every functional that takes them. One that differs in any
        way from what its name and those two would give also has `settings`.
        """
        costs = self.cost_matrix(axes)
        limits = [
            {
                "name": limit.functional.name,
                "direction": limit.functional.direction,
                "limit": limit.worst,
                **self._settings_field(limit.functional, axes, totals),
            }
            for limit in self.limits
        ]
        return {
            "functional": self.functional.name,
            "direction": self.functional.direction,
            **self._settings_field(self.functional, axes, totals),
            "labels": list(axes.labels),
            "positive": axes.positive,
            "costs": None if costs is None else by_name(costs, axes),
            "priors": _saved_priors(self.priors, axes, totals),
            "priors_stated": self.priors is not None,
            "limits": limits,
            **_merging_fields(axes.merging),
            **({"guarantee_over": "groups"} if self.guarantees_groups else {}),
            **({"limits_in_each": list(self.in_each_of)} if self.in_each_of else {}),
            **({} if self.prices is None else self.prices.saved()),
        }

    def _settings_field(self, functional: BareFunctional, axes: Axes, totals: Floats) -> Document:
        settings = functional.saved_settings(axes)
        if functional.is_custom and _is_built_in_name(functional.name):
            settings["custom"] = True
        if not functional.on_rates and functional.priors != self.priors:
            is_stated = functional.priors is not None
            settings["priors"] = (
                _saved_priors(functional.priors, axes, totals) if is_stated else None
            )
        shared_costs = self.cost_matrix(axes)
        if functional.takes_costs and shared_costs is not None:
            costs = functional.cost_matrix(axes)
            if not np.array_equal(costs, shared_costs):
                settings["costs"] = by_name(costs, axes)
        return {"settings": settings} if settings else {}

    @staticmethod
    def load(record: Fields, decisions: tuple[Label, ...]) -> "SavedGoal":
        """Return the goal that `saved` wrote, for a policy with these decisions."""
        axes = _load_axes(record, decisions)
        lost = []
        functional = _load_functional(record, "functional", record, axes)
        is_replaced = functional is None
        if functional is None:
            lost.append(record.get("functional", str))
            functional = _with_saved_costs_and_priors(RISK, Fields({}), record)
        limits = []
        for entry in map(Fields, record.get("limits", list)):
            limited = _load_functional(entry, "name", record, axes)
            if limited is None:
                lost.append(entry.get("name", str))
            else:
                limits.append(checked_limit(limited, entry.number("limit")))
        goal = Goal(functional, tuple(limits), prices=Prices.load(record))
        goal = goal.with_limits_in_each(map(str, record.optional("limits_in_each", list) or ()))
        return SavedGoal(goal, axes, tuple(lost), is_replaced)


@dataclass(frozen=True)
class SavedGoal:
    """A goal as it was read back, and the axes that it is on.

    A file holds no code, so a user's own functions are `lost`: a limit on one is left out, and if
    one was optimised, the functional `is_replaced` by the share of errors.
    """

    goal: Goal
    axes: Axes
    lost: tuple[str, ...] = ()
    is_replaced: bool = False


def _shares(priors: Priors | None, axes: Axes, totals: Floats) -> Floats:
    return RISK.with_priors(priors).bind(axes).priors(totals)


def _saved_priors(priors: Priors | None, axes: Axes, totals: Floats) -> dict[str, float]:
    return dict(zip(map(str, axes.labels), _shares(priors, axes, totals).tolist()))


def _merging_fields(merging: Merging | None) -> Document:
    if merging is None:
        return {}
    return {"merged": [list(pair) for pair in merging.class_of], "rest": merging.rest}


def _load_merging(record: Fields, labels: tuple[Label, ...]) -> Merging | None:
    class_of = record.class_of("merged", labels)
    if not class_of:
        return None
    has_rest = record.document.get("rest") is not None
    return Merging(class_of, labels[record.code("rest", labels)] if has_rest else None)


def _is_built_in_name(name: str) -> bool:
    return name in FUNCTIONALS or ":" in name


def _load_axes(record: Fields, decisions: tuple[Label, ...]) -> Axes:
    labels = record.labels("labels")
    positive = None
    if record.document.get("positive") is not None:
        positive = labels[record.code("positive", labels)]
    axes = Axes(labels, decisions, positive, merging=_load_merging(record, labels))
    if axes.library != decisions[: len(axes.library)] or axes.right.max() >= len(decisions):
        raise record.wrong("labels", "the classes that the decisions are for")
    return axes


def _load_functional(entry: Fields, key: str, record: Fields, axes: Axes) -> BareFunctional | None:
    """Return the functional that `entry` names under `key`, or None if it was a user's function."""
    name = entry.get(key, str)
    settings = Fields(entry.optional("settings", dict) or {})
    # A synonym says what it stands for. Without that, "recall" is a user's function of that name.
    is_synonym = name in SYNONYMS and settings.optional("same_as", str) == SYNONYMS[name].same_as
    if settings.optional("custom", bool) or not (is_synonym or _is_built_in_name(name)):
        return None
    functional: BareFunctional
    if is_synonym:
        functional = SYNONYMS[name]
    elif "truths" in settings.document:
        functional = rate_between(
            settings.labels("truths", 1), settings.labels("decisions", 1), axes
        )
    elif name in FUNCTIONALS:
        functional = FUNCTIONALS[name]
    else:
        functional = rate_named(name, axes)
    return _with_saved_costs_and_priors(functional, settings, record)


def _with_saved_costs_and_priors(
    functional: BareFunctional, settings: Fields, record: Fields
) -> BareFunctional:
    if functional.takes_costs:
        costs = settings.optional("costs", dict) or record.optional("costs", dict)
        functional = functional.with_costs(read_matrix(costs, "costs") if costs else None)
    is_stated = record.get("priors_stated", bool)
    if not functional.takes_priors:
        return functional
    if "priors" in settings.document:
        return functional.with_priors(settings.optional("priors", dict))
    return functional.with_priors(record.get("priors", dict) if is_stated else None)
