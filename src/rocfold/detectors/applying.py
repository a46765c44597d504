"""A policy for marks, as users hold it, and its use on their files."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfold.core.errors import InputError, listing
from rocfold.core.labels import NameIndex
from rocfold.detectors.policy import MarkPolicy, load_classes
from rocfold.detectors.thresholds import is_kept
from rocfold.marks.class_names import TRUTH
from rocfold.marks.joining import Joined, Reading, join
from rocfold.marks.mark_file import Format
from rocfold.marks.new_marks import in_format_of
from rocfold.marks.reading import by_detector
from rocfold.policies.public import Policy, saved_policy
from rocfold.storage.json_fields import Fields


@dataclass(frozen=True, eq=False, repr=False)
class DetectionPolicy(Policy):
    """A `Policy` that keeps some of a detector's marks, or fuses several detectors' and keeps some.

    Its kind is "detections".

    Attributes
    ----------
    systems : tuple of str
        The names of the detectors that it reads.
    thresholds : dict
        The least score that is kept in each class. It is infinite for a class of which none is
        kept.
    """

    def predict(
        self,
        scores: Any,
        *,
        images: object = None,
        names: object = None,
        encoding: str | None = None,
    ) -> Any:
        """Return the marks to keep, in the form in which they came.

        Parameters
        ----------
        scores
            One detector's marks, or a dict of marks by detector, as `detections` takes them.
        images, names, encoding
            As in `detections`.

        Returns
        -------
        list, dict or frame
            The kept marks. Fused marks have the form of the first of the policy's `systems`. A
            frame of COCO's records gives a list, a table that is no frame gives a dict of columns,
            and a YOLO folder gives a dict of each file's lines by its name.

        Raises
        ------
        InputError
            If the marks cannot be read, or those of a detector that it needs are not there.
        """
        return kept_marks(self, scores, Reading(images, names, encoding)).in_memory()


def mark_policy(policy: Policy) -> MarkPolicy | None:
    """Return the rule inside a user's policy, if it is one for marks."""
    saved = saved_policy(policy)
    return saved if isinstance(saved, MarkPolicy) else None


def kept_marks(policy: Policy, given: object, reading: Reading) -> Format:
    """Return the marks that the policy keeps, in the format of its first detector's."""
    rule = mark_policy(policy)
    assert rule is not None
    joined = read_for(policy, None, given, reading)
    first = next(iter(rule.detectors))
    if rule.fusion is not None:
        # An empty list may stand for a table, and then shows nothing of its format.
        has_format = (
            name
            for name, each in joined.detectors.items()
            if len(each.marks) or each.classes.numbers
        )
        return in_format_of(joined, next(has_format, first), rule.kept(joined.marks))
    detector = joined.detectors[first]
    return detector.file.content.with_rows(np.flatnonzero(is_kept(detector.marks, rule.thresholds)))


def read_for(policy: Policy, truth: object, given: object, reading: Reading) -> Joined:
    """Return the marks of the detectors that the policy reads, and any truth, in its classes."""
    rule = mark_policy(policy)
    assert rule is not None
    known = dict(rule.detectors)
    known[TRUTH] = next(iter(rule.detectors.values()))
    record = Fields(policy.tuned_for or {})
    if truth is not None and record.optional(TRUTH, dict) is not None:
        known[TRUTH] = load_classes(record.part(TRUTH), rule.decisions)
    return join(truth, _wanted(policy, rule, by_detector(given)), reading, known, rule.place_size)


def detectors_known_to(policy: Policy) -> NameIndex:
    """Return the detectors that the policy reads, and any others that it was chosen from."""
    offered = Fields(policy.tuned_for or {}).optional("detectors", list) or []
    return NameIndex(list(dict.fromkeys([*policy.systems, *map(str, offered)])))


def truth_and_marks(policy: Policy, files: list[str]) -> tuple[str | None, list[str]]:
    """Return any truth among a command's files: the first of several, unless it is a detector's."""
    first, *others = files
    ((name, path),) = by_detector(first).items()
    if others and detectors_known_to(policy).find(name) is None:
        return str(path), others
    return None, files


def _wanted(policy: Policy, rule: MarkPolicy, given: Mapping[str, object]) -> dict[str, object]:
    names = NameIndex(list(given))
    marks = list(given.values())
    known = detectors_known_to(policy)
    # New marks come in a file of a new name. But another detector's must not pass for this one's.
    is_alone = len(given) == len(rule.detectors) == 1
    if is_alone and known.find(names.names[0]) is None:
        return dict(zip(rule.detectors, marks))
    places = {name: names.find(name) for name in rule.detectors}
    if None in places.values():
        raise InputError(
            f"This policy reads the marks of {listing(rule.detectors)}; got {listing(given)}. Name "
            "each detector's, as NAME=FILE or in a dict."
        )
    for name in given:
        if known.find(name) is None:
            raise InputError(
                f"This policy knows no detector {name!r}, only {listing(known.names)}. Give one "
                "file for each detector, after any truth."
            )
    return {name: marks[place] for name, place in places.items() if place is not None}
