"""Which of a table's would-be systems are no classifiers, and why."""

from collections.abc import Sequence

from rocfold.core.systems import CLASS_SCORES, SCORE
from rocfold.inputs.name_hints import A_GROUPING, ROW_NUMBERS, suggests_run
from rocfold.inputs.screening.counters import counter_reason, counts_from_the_top, follows_the_rows
from rocfold.inputs.screening.outputs import Outputs
from rocfold.inputs.screening.recodings import recoding_reason
from rocfold.inputs.screening.verdicts import verdict_reasons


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
    if system.source.form == SCORE:
        return counter_reason(system.name, system.numbers())
    # The numbers of a few folds can spell the classes.
    is_run = system.source.form != CLASS_SCORES and suggests_run(system.name)
    return A_GROUPING if is_run else None


def doubts_about(systems: Sequence[Outputs]) -> list[str]:
    """Return warnings about the systems that may be no classifiers, though that is not shown."""
    return [
        f"{system.source.name} only rises or only falls down the table. That is harmless if the "
        "rows are sorted by this score. If it is a time or an id, name the real systems in "
        "`system=`."
        for system in systems
        if system.source.form == SCORE and follows_the_rows(system.name, system.numbers())
    ]
