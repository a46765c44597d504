"""Telling the confidence in a predicted label from a score that points to one class."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.labels import NameIndex
from rocfold.core.systems import SCORE
from rocfold.inputs.name_hints import (
    names_only_a_decision,
    names_only_an_output,
    suggests_confidence,
    suggests_output,
    words_of,
)
from rocfold.inputs.screening.outputs import Outputs, association
from rocfold.inputs.system_forms import LARGEST_PROBABILITY, WITH_CONFIDENCE, whole_of

# The top probability of several is at least an even share, but may be printed a little lower.
_ROUNDING = 0.005
# Evidence of this many standard errors settles which it is.
_CLEAR = 2.0
_FEWEST_EVENTS = 8


@dataclass(frozen=True)
class Pairing:
    """A score that may be the confidence in a system's labels."""

    label: Outputs
    is_plain: bool

    def spec(self, score: Outputs) -> str:
        """Return the entry of `system=` that reads the two together, as a shell takes it."""
        return shlex.quote(
            f"{self.label.source.columns[0]}{WITH_CONFIDENCE}{score.source.columns[0]}"
        )

    def doubt(self, score: Outputs) -> str:
        """Return the warning for a score that is read by itself all the same."""
        return (
            f"{score.source.name} is never below an even chance, as if it were the confidence in "
            f"{self.label.source.name}. It was read as a score that points to one class. If it is "
            f"that confidence, give `system=` {self.spec(score)}"
        )


def pairing_of(score: Outputs, systems: Sequence[Outputs]) -> Pairing | None:
    """Return the labels that a score seems to be the confidence in, or None if it is not one."""
    if score.source.form != SCORE or not _is_top_probability(score):
        return None
    labels = [system for system in systems if system is not score and system.holds_labels]
    if not labels:
        return None
    names = score.table.names
    place = names.index(score.source.columns[0])

    def remoteness(label: Outputs) -> tuple[int, int, int]:
        shared = set(words_of(label.source.name)) & set(words_of(score.source.name))
        gap = names.index(label.source.columns[0]) - place
        # Of two neighbours, the label is the one that comes first.
        return -len(shared), abs(gap), gap

    label = min(labels, key=remoteness)
    is_named_so = _are_named_as_a_pair(label, score)
    if len(score.events.axes.library) > 2:
        return Pairing(label, is_plain=False) if is_named_so else None
    if _is_cut_from(label, score) or _has_other_decisions(label):
        return None
    evidence = _evidence(label, score)
    if evidence < -_CLEAR:
        return None
    if is_named_so or evidence > _CLEAR:
        return Pairing(label, is_plain=True)
    return Pairing(label, is_plain=False) if len(score.events) >= _FEWEST_EVENTS else None


def _are_named_as_a_pair(label: Outputs, score: Outputs) -> bool:
    """Return whether the names are as one classifier gives to its label and its confidence."""
    if suggests_confidence(score.name):
        return True
    if names_only_a_decision(label.name) and names_only_an_output(score.name):
        return True
    return suggests_output(score.name) and words_of(label.name)[:1] == words_of(score.name)[:1]


def _has_other_decisions(label: Outputs) -> bool:
    """Return whether some label is no class, as a rejection is, and so has no probability."""
    extra = NameIndex(label.events.axes.extra)
    return any(extra.find(name) is not None for name in label.columns[0].coded.labels)


def _is_top_probability(score: Outputs) -> bool:
    """Return whether no value is below an even share of the classes, or above certainty."""
    values = score.numbers()
    even_share = 1 / len(score.events.axes.library)
    # The first rows rule out most scores.
    if (values[:100] < even_share - _ROUNDING).any() or np.isnan(values).all():
        return False
    whole = whole_of(values)
    least = np.nanmin(values) / whole
    most = np.nanmax(values) / whole
    return bool(even_share - _ROUNDING <= least < most <= LARGEST_PROBABILITY)


def _is_cut_from(label: Outputs, score: Outputs) -> bool:
    """Return whether some threshold on the score gives the labels, as it would for a plain one."""
    values = score.numbers()
    decided = label.decided(slice(None))
    first, second = (values[(decided == code) & ~np.isnan(values)] for code in (0, 1))
    if not len(first) or not len(second):
        return True
    return bool(first.max() < second.min() or second.max() < first.min())


def _evidence(label: Outputs, score: Outputs) -> float:
    """Return the weaker of two z values, that a high score goes with a right label of each class.

    A confidence does so for both. A plain score does for one, and does the opposite for the other.
    """
    values = score.numbers()
    decided = label.decided(slice(None))
    is_right = label.is_right(slice(None))
    is_known = ~np.isnan(values) & (score.events.codes >= 0)
    sides = [is_known & (decided == code) for code in (0, 1)]
    return min(association(values[side], is_right[side]) for side in sides)
