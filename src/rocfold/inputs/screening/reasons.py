"""Which of a table's would-be systems are no classifiers, and why."""

import shlex
from collections.abc import Mapping, Sequence

import numpy as np

from rocfold.core.errors import listing
from rocfold.core.systems import CLASS_SCORES, SCORE
from rocfold.inputs.name_hints import (
    A_GROUPING,
    AN_ID,
    ROW_NUMBERS,
    suggests_fold,
    suggests_output,
)
from rocfold.inputs.screening.counters import (
    counter_reason,
    counts_from_the_top,
    follows_the_rows,
    is_shuffled_count,
)
from rocfold.inputs.screening.outputs import Outputs, association, sampled_rows
from rocfold.inputs.screening.recodings import recoding_reason
from rocfold.inputs.screening.verdicts import verdict_reasons

# A column goes with the truth if it does so by this many standard errors.
_CLEAR = 3.0
# Beside predictions, this many columns of other numbers look like a model's inputs.
_FEWEST_FEATURES = 2
_MOST_SYSTEMS_OFFERED = 8


def reasons_to_leave(systems: Sequence[Outputs], truth_name: str | None) -> dict[str, str]:
    """Return, by name, what each system that is no classifier really is."""
    reasons = {}
    for system in systems:
        reason = recoding_reason(system, truth_name) or _bookkeeping_reason(system)
        if len(systems) > 1 and _numbers_the_rows(system):
            reason = ROW_NUMBERS
        if reason is not None:
            reasons[system.source.name] = reason
    others = [system for system in systems if system.source.name not in reasons]
    return reasons | verdict_reasons(others)


def _numbers_the_rows(system: Outputs) -> bool:
    is_first = system.source.form == SCORE and system.source.name == system.table.names[0]
    return is_first and counts_from_the_top(system.columns[0].parse())


def _bookkeeping_reason(system: Outputs) -> str | None:
    if system.source.form != SCORE:
        # The numbers of a few folds can spell the classes.
        is_fold = system.source.form != CLASS_SCORES and suggests_fold(system.name)
        return A_GROUPING if is_fold else None
    reason = counter_reason(system.name, system.numbers())
    if reason is None and is_shuffled_count(system.name, system.numbers()):
        return None if _may_be_ranks(system) else AN_ID
    return reason


def _may_be_ranks(system: Outputs) -> bool:
    """Return whether a shuffled count goes with the truth, but less than perfectly.

    Row numbers either ignore the truth, or come from a table that was sorted by it.
    """
    values = system.numbers()
    codes = system.events.codes
    changes = np.count_nonzero(np.diff(codes[np.argsort(values)]))
    if changes < len(system.events.axes.labels):
        return False
    return any(abs(association(values, codes == code)) > _CLEAR for code in (0, codes.max()))


def doubts_about(systems: Sequence[Outputs]) -> list[str]:
    """Return warnings about the systems that may be no classifiers, though that is not shown."""
    doubts = []
    for system in (system for system in systems if system.source.form == SCORE):
        name = system.source.name
        if follows_the_rows(system.name, system.numbers()):
            doubts.append(
                f"{name} only rises or only falls down the table. That is harmless if the rows are "
                "sorted by this score. If it is a time or an id, name the real systems in "
                "`system=`."
            )
        elif is_shuffled_count(system.name, system.numbers()):
            doubts.append(
                f"{name} holds consecutive whole numbers, and was read as ranks. If it is an id, "
                "name the real systems in `system=`."
            )
    return doubts


def feature_doubts(systems: Sequence[Outputs], specs_by_name: Mapping[str, str]) -> list[str]:
    """Return a warning if, beside plain predictions, several scores look like a model's inputs.

    `specs_by_name` has the entry of `system=` for each system that its name alone would not give.
    """
    predictions = [
        system.source.name
        for system in systems
        if system.source.form == CLASS_SCORES or suggests_output(system.name)
    ]
    features = [
        system.source.name
        for system in systems
        if system.source.form == SCORE
        and not suggests_output(system.name)
        and (np.abs(system.numbers(sampled_rows(system.events))) > 1).any()
    ]
    if not predictions or len(features) < _FEWEST_FEATURES:
        return []
    specs = [specs_by_name.get(name, name) for name in predictions[:_MOST_SYSTEMS_OFFERED]]
    return [
        f"{listing(features, most=5)} are not named like predictions, but were read as systems. If "
        "they are a model's inputs or other data, name the real systems, as in "
        + " ".join(f"`system=` {shlex.quote(spec)}" for spec in specs)
    ]
