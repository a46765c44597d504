"""What `evaluate` and `fuse` return."""

import os
from dataclasses import dataclass, field
from typing import Any

from rocfold.core.confusion import Confusion
from rocfold.core.labels import Label
from rocfold.core.tabular import Columns, Tabular, columns_of
from rocfold.functionals.base import Functional
from rocfold.fusion.dependence import Dependence
from rocfold.goals.goal import Goal
from rocfold.manifold.manifold import Manifold
from rocfold.manifold.summaries import Summary
from rocfold.points.operating_point import Estimate, HeldOut, OperatingPoint
from rocfold.search.family import Family
from rocfold.storage.json_fields import finite_or_none
from rocfold.study.recipe import Recipe


@dataclass(frozen=True)
class Baseline:
    """A policy that needs no tuning, to show what tuning bought."""

    name: str
    value: float
    feasible: bool
    confusion: Confusion

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "feasible": self.feasible,
            "value": finite_or_none(self.value),
            "confusion": self.confusion.to_dict(),
        }


@dataclass(frozen=True, kw_only=True, repr=False)
class SystemResult(OperatingPoint):
    """One system's best operating point, and its summaries.

    `untuned` is plain argmax, and `least_cost` the rule that takes the probabilities as true.
    `dropped` counts the rows lost to missing values, by class; its key None is a missing truth.
    """

    family: str
    columns: tuple[str, ...]
    events: int
    dropped: dict[Label | None, int]
    untuned: Baseline | None
    least_cost: Baseline | None
    auc: Summary | None = None
    vus: Summary | None = None
    hand_till: Summary | None = None
    auc_one_vs_rest: Summary | None = None
    auc_mu: Summary | None = None
    auc_interval: tuple[float, float] | None = None
    vus_interval: tuple[float, float] | None = None
    rank_value: float | None = None
    _family: Family[Any] = field(repr=False, compare=False)

    def manifold(self, size: int = 2000, *, exact: bool | None = None, rng: Any = 0) -> Manifold:
        """The manifold of this system's family."""
        return self._family.manifold(size, exact=exact, rng=rng)

    @property
    def _summaries(self) -> dict[str, Summary]:
        return {name: own for name, own in vars(self).items() if isinstance(own, Summary)}

    def _row(self) -> dict[str, Any]:
        row = {"family": self.family, "events": self.events, **super()._row()}
        for name, summary in self._summaries.items():
            span = getattr(self, f"{name}_interval", ())
            row |= {name: float(summary)} | dict(zip((f"{name}_low", f"{name}_high"), span))
        return row

    def to_dict(self) -> dict[str, Any]:
        document = super().to_dict() | {
            "family": self.family,
            "columns": list(self.columns),
            "events": self.events,
            "dropped": {"" if key is None else str(key): n for key, n in self.dropped.items()},
            "untuned": None if self.untuned is None else self.untuned.to_dict(),
            "least_cost": None if self.least_cost is None else self.least_cost.to_dict(),
        }
        document |= {name: finite_or_none(own) for name, own in self._summaries.items()}
        for name, span in (
            ("auc_interval", self.auc_interval),
            ("vus_interval", self.vus_interval),
        ):
            if span is not None:
                document[name] = list(map(finite_or_none, span))
        document["chance"] = {name: own.chance for name, own in self._summaries.items()}
        if self.rank_value is not None:
            document["rank_value"] = finite_or_none(self.rank_value)
        return document


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Tabular):
    """Each system alone. `print(result)` gives the command's summary.

    `ranking` lists the systems from best to worst by `ranked_by`, `constant` is the best single
    decision for every event, and `left` says why each unused column was left.
    """

    events: int
    labels: tuple[Label, ...]
    functional: Functional
    systems: dict[str, SystemResult]
    ranking: tuple[str, ...]
    ranked_by: str
    constant: Baseline
    costliest_error: str | None
    left: dict[str, str]
    folds: int
    tested: bool
    warnings: tuple[str, ...]
    _bound: float | None
    _goal: Goal
    _recipe: Recipe = field(compare=False)

    _indexed = True

    @property
    def best(self) -> OperatingPoint:
        """The operating point to deploy."""
        return self.systems[self.ranking[0]]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "format": 1,
            "events": self.events,
            "labels": list(self.labels),
            "functional": self.functional.name,
            "direction": self.functional.direction,
            "systems": {name: system.to_dict() for name, system in self.systems.items()},
            "ranking": list(self.ranking),
            "ranked_by": self.ranked_by,
            "constant": self.constant.to_dict(),
            "costliest_error": self.costliest_error,
            "left": self.left,
            "warnings": list(self.warnings),
        }

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML page that explains the result, and that works offline."""
        from rocfold.report.page import save_report

        save_report(self, path)

    def plot(self, ax: Any = None) -> Any:
        """Two classes' ROC curves, or else each system's value with its interval."""
        from rocfold.report.figures import plot_result

        return plot_result(self, ax)

    @property
    def _family(self) -> Family[Any]:
        """The family of the policy to deploy."""
        return self.systems[self.ranking[0]]._family

    def _rows(self) -> list[dict[str, Any]]:
        return [{"system": name, **self.systems[name]._row()} for name in self.ranking]

    def _table(self) -> Columns:
        return columns_of(self._rows())

    def __repr__(self) -> str:
        from rocfold.report.summary import summary_text

        return summary_text(self)


@dataclass(frozen=True)
class RuleResult:
    """The best that one rule reaches; NaN if it cannot meet the limits."""

    rule: str
    value: float
    optimal: bool
    rank_value: float | None = None

    def to_dict(self) -> dict[str, Any]:
        document = {"rule": self.rule, "value": finite_or_none(self.value), "optimal": self.optimal}
        if self.rank_value is None:
            return document
        return document | {"rank_value": finite_or_none(self.rank_value)}


@dataclass(frozen=True, kw_only=True, repr=False)
class Fusion(Evaluation):
    """Each system alone, the best fusion, and whether it helps.

    `gain` is the held-out improvement on the best single system, and the `verdict` ("better",
    "not-shown" or "worse") rests on it. `in_sample_gain` ≥ 0 is Oxley's own test of a fusion; it
    holds by construction whenever the rules can reproduce each system.

    `fused_family` holds every fused policy, `contributions` is the held-out gain that each system
    adds, and `score_level` is the held-out result of a linear discriminant of all the scores.
    """

    _fused: OperatingPoint = field(repr=False)
    rule: str
    rules: tuple[RuleResult, ...]
    gain: Estimate | None
    in_sample_gain: float
    verdict: str
    fused_family: Family[Any] = field(compare=False)
    contributions: dict[str, Estimate] | None
    score_level: HeldOut | None
    dependence: Dependence

    @property
    def best(self) -> OperatingPoint:
        """The best fusion."""
        return self._fused

    @property
    def _family(self) -> Family[Any]:
        return self.fused_family

    def _rows(self) -> list[dict[str, Any]]:
        fused = {
            "system": self._name,
            "family": self.rule,
            "events": self.events,
            **self.best._row(),
        }
        if self.gain is not None:
            fused |= dict(
                zip(("gain", "gain_low", "gain_high"), (self.gain.value, *self.gain.interval))
            )
        return [fused | {"verdict": self.verdict}, *super()._rows()]

    @property
    def _name(self) -> str:
        """What the fusion is called among the systems."""
        name = "fusion"
        while name in self.systems:
            name += "+"
        return name

    def to_dict(self) -> dict[str, Any]:
        adds = self.contributions
        fusion = self.best.to_dict() | {
            "rule": self.rule,
            "rules": [rule.to_dict() for rule in self.rules],
            "gain": None if self.gain is None else self.gain.to_dict(),
            "in_sample_gain": finite_or_none(self.in_sample_gain),
            "verdict": self.verdict,
            "contributions": None
            if adds is None
            else {name: adds[name].to_dict() for name in adds},
            "score_level": None if self.score_level is None else self.score_level.to_dict(),
            "dependence": self.dependence.to_dict(),
        }
        return super().to_dict() | {"fusion": fusion}
