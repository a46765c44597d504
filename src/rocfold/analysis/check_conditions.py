"""The conditions of a check: those that the user asks for, and those that the limits were for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from rocfold.core.axes import Axes
from rocfold.core.errors import listing, warn
from rocfold.core.labels import match_key
from rocfold.goals.goal import Goal
from rocfold.inputs.disguised_truth import check_not_the_truth
from rocfold.inputs.tables import as_table
from rocfold.policies.base import columns_read
from rocfold.policies.public import Policy, bare_policy
from rocfold.study.new_events import NewEvents, read_new_events
from rocfold.study.settings import read_settings


@dataclass(frozen=True)
class ConditionedEvents:
    """New events in the conditions `to_report`, and in those of the limits, if they have those.

    The two are one object unless the user has asked for other conditions.
    """

    to_report: NewEvents
    of_limits: NewEvents | None


def read_in_conditions(
    policy: Policy,
    goal: Goal,
    axes: Axes,
    truth: object,
    scores: object,
    options: Mapping[str, object],
) -> ConditionedEvents:
    """Return truthed new events. By default, they are reported in the conditions of the limits."""
    needed = columns_read(bare_policy(policy))
    new = read_new_events(axes, truth, scores, read_settings(options, "check"), needed)
    if new.events.conditions is not None:
        for doubt in check_not_the_truth(new.events):
            warn(doubt)
    if not goal.in_each_of:
        return ConditionedEvents(new, None)
    given = [str(named.as_condition) for named in new.options.by]
    if sorted(map(match_key, given)) == sorted(map(match_key, goal.in_each_of)):
        return ConditionedEvents(new, new)
    settings = read_settings({**options, "by": list(goal.in_each_of)}, "check")
    table = as_table(new.scores, "the table")
    if table is None or not all(table.find(each.as_condition.name) for each in settings.events.by):
        return ConditionedEvents(new, None)
    of_limits = read_new_events(axes, truth, new.scores, settings, needed)
    if given:
        return ConditionedEvents(new, replace(of_limits, were_judged=True))
    return ConditionedEvents(of_limits, of_limits)


def pooled_limits_note(goal: Goal) -> str:
    """Return the note for limits that cannot be judged in each of their conditions."""
    return (
        f"The limits were to hold in each condition of {listing(goal.in_each_of)}, but are judged "
        "here over all the events."
    )
