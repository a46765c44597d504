"""The policy that reads probabilities, and makes the decision of least expected cost."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.labels import Label
from rocfold.core.outline import Outline, RuleTable
from rocfold.core.systems import CLASS_SCORES, Source, refuse_negative
from rocfold.goals.ties import first_cheapest
from rocfold.ordering.cuts import cuts_between
from rocfold.policies import standalone
from rocfold.policies.base import BarePolicy, Publish, Values, show_number
from rocfold.policies.dial import Dial, Margins, Mistake, best_among
from rocfold.policies.system import SystemPolicy
from rocfold.storage.json_fields import Document, Fields

# Deciding makes several copies of the scores, so it takes no more than about this many at once.
_SCORES_AT_ONCE = 1 << 20
_MOST_CLASSES_IN_WORDS = 12
# A price on one class cannot move an event that is given no chance of being of it. Where there are
# such events, the other classes bear this share of the price.
_SHARE_OF_OTHERS = 1e-4
# The exponential of much more than this overflows.
_LARGEST_SETTING = 690.0


@dataclass(frozen=True, eq=False, repr=False)
class BayesPolicy(SystemPolicy):
    """An event gets the decision d of least Σ probability[t]^power × matrix[t, d] over classes t.

    Sums that are equal to within rounding go to the first decision. `of_logs` says that the system
    gives the logarithms of its probabilities.
    """

    power: float
    matrix: Floats
    of_logs: bool

    kind = "bayes"
    forms = (CLASS_SCORES,)
    standalone_decide = standalone.decide_bayes

    def attributes(self, publish: Publish) -> dict[str, object]:
        return {"power": self.power, "matrix": self.matrix}

    def __str__(self) -> str:
        heading, table = self._in_words()
        if table is None:
            return heading
        lines = [heading]
        for label, *row in table.rows:
            costs = [f"{name} {cost}" for name, cost in zip(self.decisions, row)]
            lines.append(f"  if it is {label}: {', '.join(costs)}")
        return "\n".join(lines)

    def outline(self) -> Outline:
        heading, table = self._in_words()
        return [heading] if table is None else [heading, table]

    def _in_words(self) -> tuple[str, RuleTable | None]:
        """Return how it decides, and its costs if they are uneven and few enough to show."""
        source = self.source
        errors = 1 - np.eye(len(source.classes))
        if self.matrix.any() and np.array_equal(self.matrix, self.matrix.max() * errors):
            return f"the class with the largest {source.name}", None
        probability = f"exp({source.name})" if self.of_logs else source.name
        if self.power != 1:
            probability += f"^{show_number(self.power)}"
        heading = (
            f"the decision of least expected cost, Σ {probability} × cost, with relative costs"
        )
        if len(source.classes) > _MOST_CLASSES_IN_WORDS:
            return f"{heading} in the saved policy", None
        rows = [
            [str(label), *map(show_number, row)] for label, row in zip(source.classes, self.matrix)
        ]
        return heading, RuleTable(["truth ↓ decision →", *map(str, self.decisions)], rows)

    def relative_logs(self, values: Floats) -> Floats:
        """Return the log-probabilities less each row's largest, so no power underflows them all."""
        if not self.of_logs:
            refuse_negative(values, self.source)
        with np.errstate(all="ignore"):
            logs = values if self.of_logs else np.log(values)
            largest = logs.max(axis=1, keepdims=True)
            # An infinite largest less itself would be NaN.
            return np.where(logs == largest, 0.0, logs - largest)

    def expected_costs(self, values: Floats) -> Floats:
        """Return each event's expected cost under each decision, up to a factor for the event."""
        with np.errstate(under="ignore", over="ignore"):
            return np.asarray(np.exp(self.power * self.relative_logs(values)) @ self.matrix)

    def decide_from(self, values: Floats) -> Ints:
        if values.size <= _SCORES_AT_ONCE:
            return first_cheapest(self.expected_costs(values))
        batches = np.array_split(values, 1 + values.size // _SCORES_AT_ONCE)
        return np.concatenate([first_cheapest(self.expected_costs(batch)) for batch in batches])

    def dial(self, mistake: Mistake, values: Values) -> Dial[BarePolicy] | None:
        is_limited = np.array([label == mistake.truth for label in self.source.classes])
        logs = self.relative_logs(values[self.source.name])
        has_a_chance = np.isfinite(logs[:, is_limited]).any(axis=1).all()
        shares = np.where(is_limited, 1.0, 0.0 if has_a_chance else _SHARE_OF_OTHERS)
        return _PriceDial(self, mistake.wrong, shares * (self.matrix.max() or 1.0))

    def parameters(self) -> Document:
        names = list(map(str, self.decisions))
        rows = zip(self.source.classes, self.matrix.tolist())
        matrix = {str(label): dict(zip(names, row)) for label, row in rows}
        return {"logarithms": self.of_logs, "power": self.power, "matrix": matrix}

    @classmethod
    def from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self:
        rows = fields.part("matrix")
        power = fields.number("power")
        matrix = np.array([rows.by_label(str(label), decisions) for label in source.classes])
        if power <= 0 or (matrix < 0).any():
            raise fields.wrong("matrix", "without negative entries, and the power above zero")
        of_logs = fields.get("logarithms", bool)
        return cls(decisions, source, power=power, matrix=matrix, of_logs=of_logs)


@dataclass(frozen=True, eq=False)
class _PriceDial(Dial[BarePolicy]):
    """Adds exp(setting) − 1 times each class's unit of price to the costs of the `wrong` decisions.

    With true probabilities, these are the best rules under a limit on that mistake.
    """

    start: BayesPolicy
    wrong: Mask
    price_units: Floats

    def margins(self, values: Values) -> Margins:
        outputs = values[self.start.source.name]
        costs = self.start.expected_costs(outputs)
        surcharges = replace(self.start, matrix=self.price_units).expected_costs(outputs)
        best_wrong, _ = best_among(-costs, self.wrong)
        best_safe, safe_decisions = best_among(-costs, ~self.wrong)
        with np.errstate(all="ignore"):
            settings = np.log1p((best_wrong - best_safe) / surcharges)
        settings[~(settings < _LARGEST_SETTING)] = np.inf
        return Margins(np.where(best_wrong < best_safe, -np.inf, settings), safe_decisions)

    def policy_between(self, low: float, high: float) -> BarePolicy:
        least, most = np.expm1([low, high])
        matrix = self.start.matrix.copy()
        is_priced = np.outer(self.price_units > 0, self.wrong)
        units = np.broadcast_to(self.price_units[:, None], matrix.shape)[is_priced]
        costs = matrix[is_priced]
        matrix[is_priced] = cuts_between(costs + least * units, costs + most * units)
        return replace(self.start, matrix=matrix)
