"""One verdict from many tests, which share one risk."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.monitoring.comparisons import Comparison
from rocfold.storage.json_fields import Document

# The parts that can move.
CLASS_MIX = "class-mix"
ERRORS = "errors"
SCORES = "scores"
_PARTS = (CLASS_MIX, ERRORS, SCORES)

MOST_CHANGES_OF_A_PART = 10


@dataclass(frozen=True)
class Change:
    """One share of the events that has moved since the policy was tuned.

    Attributes
    ----------
    part : str
        What the share belongs to: "class-mix", "errors" or "scores".
    share : str
        Which share it is, in words.
    expected : float
        The share that the tuning events led one to expect.
    now : float
        The share among the new events.
    p : float
        The p-value of the change, which allows for all the tests that were made.
    """

    part: str
    share: str
    expected: float
    now: float
    p: float


@dataclass(frozen=True, repr=False)
class Drift:
    """Whether new events differ by more than chance from those that a policy was tuned on.

    In an `if`, it is true when drift is detected. `docs/monitoring.md` describes the tests.

    Attributes
    ----------
    detected : bool
        Whether `p` is at most 1 − `confidence`.
    p : float or None
        The p-value over all the tests. It is None if nothing could be tested.
    confidence : float
        The confidence that was asked for.
    tested : tuple of str
        The parts that could be tested, among "class-mix", "errors" and "scores".
    moved : tuple of str
        The parts that are shown to have moved.
    changes : tuple of Change
        The shares that moved most clearly, up to ten for each part.
    """

    detected: bool
    p: float | None
    confidence: float
    tested: tuple[str, ...]
    moved: tuple[str, ...]
    changes: tuple[Change, ...]

    def to_dict(self) -> Document:
        """Return the verdict as JSON holds it."""
        return {
            "detected": self.detected,
            "p": self.p,
            "confidence": self.confidence,
            "tested": list(self.tested),
            "moved": list(self.moved),
            "changes": [dict(vars(change)) for change in self.changes],
        }

    def __bool__(self) -> bool:
        return self.detected

    def __repr__(self) -> str:
        if self.p is None:
            return "<drift not tested>"
        answer = f"drift in {', '.join(self.moved)}" if self.detected else "no drift detected"
        return f"<{answer}, p = {self.p:.2g}>"


@dataclass(frozen=True, eq=False)
class Topic:
    """Shares that are compared together, and the words for the one at a row and a column."""

    comparison: Comparison
    words: Callable[[int, int], str]
    # Whether the shares of a row tell one story, so that only the clearest is worth reporting.
    one_to_a_row: bool = False


@dataclass(frozen=True, eq=False)
class Question:
    """Tests that divide a part of the risk evenly: so much of it for rises, so much for falls."""

    part: str
    topics: Sequence[Topic]
    risk_of_rises: float
    risk_of_falls: float

    @staticmethod
    def either_way(part: str, topics: Sequence[Topic], risk: float) -> "Question":
        """Return the question with half its part of the risk on each side."""
        return Question(part, topics, risk / 2, risk / 2)

    @property
    def test_count(self) -> int:
        """How many shares it tests."""
        return sum(int(topic.comparison.is_tested.sum()) for topic in self.topics)

    def clearest_changes(self, all_risks: float) -> list[Change]:
        """Return the shares with the least p, whether or not that is small.

        `all_risks` is the sum of every question's parts of the risk.
        """
        from scipy.special import ndtr

        changes = []
        test_count = self.test_count
        for topic in self.topics:
            found = topic.comparison
            strength = np.abs(found.z)
            if topic.one_to_a_row:
                strength *= np.arange(strength.shape[1]) == strength.argmax(axis=1)[:, None]
            moved = np.flatnonzero(strength)
            order = np.argsort(-strength.flat[moved], kind="stable")
            for cell in moved[order[:MOST_CHANGES_OF_A_PART]].tolist():
                place = divmod(cell, strength.shape[1])
                risk = self.risk_of_rises if found.z[place] > 0 else self.risk_of_falls
                change = Change(
                    part=self.part,
                    share=topic.words(*place),
                    expected=float(found.expected[place]),
                    now=float(found.now[place]),
                    p=min(1.0, float(ndtr(-strength[place])) * test_count * all_risks / risk),
                )
                changes.append(change)
        return changes


def verdict(questions: Sequence[Question], confidence: float) -> Drift:
    """Return the verdict of questions whose parts of the risk are scaled to add up to at most 1.

    This is Bonferroni's inequality with weights. It holds however the tests depend on each other,
    and it also bounds the chance of naming any share that has not moved.
    """
    asked = {question.part for question in questions if question.test_count}
    all_risks = max(1.0, sum(each.risk_of_rises + each.risk_of_falls for each in questions))
    candidates = [change for each in questions for change in each.clearest_changes(all_risks)]
    return drift_of(candidates, asked, confidence)


def drift_of(candidates: Sequence[Change], asked: Collection[str], confidence: float) -> Drift:
    """Return the verdict of tests of the `asked` parts, each of whose p allows for all the rest."""
    candidates = sorted(candidates, key=lambda change: change.p)
    shown = [change for change in candidates if change.p <= 1 - confidence]
    by_part = {part: [change for change in shown if change.part == part] for part in _PARTS}
    return Drift(
        detected=bool(shown),
        p=min((change.p for change in candidates), default=1.0) if asked else None,
        confidence=confidence,
        tested=tuple(part for part in _PARTS if part in asked),
        moved=tuple(part for part in _PARTS if by_part[part]),
        changes=tuple(
            change for changes in by_part.values() for change in changes[:MOST_CHANGES_OF_A_PART]
        ),
    )
