"""What `fuse` returns."""

from dataclasses import dataclass, field

from rocfold.families.public import Family
from rocfold.fusion.dependence import Dependence
from rocfold.points.figures import Estimate, HeldOut
from rocfold.points.operating_point import OperatingPoint, point_row
from rocfold.results.base import origin_of
from rocfold.results.condition_rows import rows_under
from rocfold.results.evaluation import Evaluation
from rocfold.storage.json_fields import Document, finite_or_none


@dataclass(frozen=True)
class RuleResult:
    """The best that one fusion rule reaches, on the events that tuned it.

    Attributes
    ----------
    rule
        The rule's name.
    value
        Its best value, or NaN if it cannot meet the limits.
    optimal
        Whether no policy under this rule is better, by proof.
    rank_value
        With `rank_by`, the rule's value by that functional.
    """

    rule: str
    value: float
    optimal: bool
    rank_value: float | None = None

    def to_dict(self) -> Document:
        """Return the fields as JSON holds them."""
        document: Document = {
            "rule": self.rule,
            "value": finite_or_none(self.value),
            "optimal": self.optimal,
        }
        if self.rank_value is None:
            return document
        return document | {"rank_value": finite_or_none(self.rank_value)}


@dataclass(frozen=True, kw_only=True, repr=False)
class Fusion(Evaluation):
    """Each system alone, the best fusion, and whether it helps.

    Attributes
    ----------
    rule
        The name of the best fusion's rule.
    rules
        What each rule that was searched reaches, from best to worst.
    gain
        The held-out improvement on the best single system, or None without held-out events.
    in_sample_gain
        The same on the tuning events. That it is 0 or more is Oxley's own test of a fusion, which
        holds by construction whenever the rules can reproduce each system, except for a smooth fit.
    verdict
        "better", "not-shown" or "worse", by the held-out gain. A smooth fit is "better" only if it
        also beats the best system fitted smoothly.
    fused_family
        Every fused policy.
    contributions
        The held-out gain that each system adds, or None without folds.
    score_level
        The held-out figures of a linear discriminant of all the scores, if that was affordable.
    dependence
        How far the systems' labels depend on each other within the classes.

    Examples
    --------
    >>> import rocfold as rf
    >>> result = rf.fuse("truth", "examples/sonar.csv", positive="mine", folds=0)
    >>> result.in_sample_gain >= 0, result.verdict
    (True, 'not-shown')
    """

    _fused: OperatingPoint = field(repr=False)
    rule: str
    rules: tuple[RuleResult, ...]
    gain: Estimate | None
    in_sample_gain: float
    verdict: str
    fused_family: Family = field(compare=False)
    contributions: dict[str, Estimate] | None
    score_level: HeldOut | None
    dependence: Dependence

    @property
    def best(self) -> OperatingPoint:
        """The best fusion."""
        return self._fused

    def _points(self) -> list[OperatingPoint]:
        return [self.best, *super()._points()]

    def _rows(self) -> list[dict[str, object]]:
        row = {
            "system": fusion_name(self),
            "family": self.rule,
            "events": self.events,
            **point_row(self.best),
        }
        if self.gain is not None:
            row["gain"] = self.gain.value
            row["gain_low"], row["gain_high"] = self.gain.interval
        row["verdict"] = self.verdict
        return [row, *super()._rows(), *rows_under(fusion_name(self), "system", self.best)]

    def to_dict(self) -> Document:
        contributions = None
        if self.contributions is not None:
            contributions = {name: added.to_dict() for name, added in self.contributions.items()}
        fusion = self.best.to_dict() | {
            "rule": self.rule,
            "rules": [rule.to_dict() for rule in self.rules],
            "gain": None if self.gain is None else self.gain.to_dict(),
            "in_sample_gain": finite_or_none(self.in_sample_gain),
            "verdict": self.verdict,
            "contributions": contributions,
            "score_level": None if self.score_level is None else self.score_level.to_dict(),
            "dependence": self.dependence.to_dict(),
        }
        return super().to_dict() | {"fusion": fusion}


def fusion_name(result: Fusion) -> str:
    """Return what the fusion is called among the systems, whose names it must not share."""
    name = "fusion"
    while name in result.systems:
        name += "+"
    return name


def best_family(result: Evaluation) -> Family:
    """Return the family that `result.best` was chosen from."""
    if isinstance(result, Fusion):
        return result.fused_family
    return origin_of(result).families[result.ranking[0]]
