"""Events that a finished policy has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rocfold.core.arrays import Cells, Ints, Mask
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError, listing, warn
from rocfold.core.events import Events
from rocfold.inputs.alignment import warn_of_reordered_rows
from rocfold.inputs.files.file_options import STANDARD_INPUT
from rocfold.inputs.files.score_files import named_files, paths_in, read_table
from rocfold.inputs.looks import Objects
from rocfold.inputs.merged_classes import as_merged
from rocfold.inputs.tables import Table, as_table, is_frame
from rocfold.inputs.truth import as_column, as_truth_column, read_events
from rocfold.inputs.truth_columns import find_truth
from rocfold.policies.base import asked_in, columns_read, header_names
from rocfold.policies.public import Policy, bare_policy
from rocfold.study.circumstances import as_objects, with_conditions
from rocfold.study.data import Data, by_event, read_data
from rocfold.study.settings import EventOptions, Settings


@dataclass(frozen=True)
class NewEvents:
    """Events that played no part in the tuning, and their scores as they were given."""

    events: Events
    scores: object
    options: EventOptions
    # Whether other policies were judged on them already, so that any error or warning has come.
    were_judged: bool = False
    # Without a truth, every event is put in the first class.
    has_truth: bool = True
    # If rows are looks, the events are their objects.
    objects: Objects | None = None

    @property
    def rows(self) -> int:
        """The number of rows that the scores must have."""
        return len(self.events if self.objects is None else self.objects.of_row)

    def by_event(self, by_row: Cells) -> Cells:
        """Return what a policy gave for each row of the scores, with one entry for each event."""
        if self.objects is None:
            self.events.require_length(len(by_row), "The scores")
            return by_row
        if len(by_row) != self.rows:
            raise InputError(f"The scores have {len(by_row)} rows, but the truth has {self.rows}.")
        return by_row[self.objects.first_rows]

    def asked_by(self, policy: Policy, rows: Ints | Mask) -> dict[str, Mask]:
        """Return which of these events ask each of the systems that the policy may ask."""
        asked = asked_in(bare_policy(policy), self.scores, lenient=True)
        return {name: self.by_event(asks)[rows] for name, asks in asked.items()}

    def decided_by(
        self, policies: list[Policy], seed: int, lenient: bool = False
    ) -> tuple[Events, list[Ints]]:
        """Return the events that all the policies can decide, and each one's decisions on them.

        With `lenient`, rows that a policy cannot decide are left out even if that was not asked.
        """
        events, decisions, _ = self.decided_with_rows(policies, seed, lenient)
        return events, decisions

    def decided_with_rows(
        self, policies: list[Policy], seed: int, lenient: bool = False
    ) -> tuple[Events, list[Ints], Ints | Mask]:
        """Return what `decided_by` does, and the index that takes those events from the scores."""
        decisions = []
        for policy in policies:
            seeded = bare_policy(policy).seeded(seed)
            codes = seeded.predict_codes(self.scores, lenient or self.options.drops_rows).codes
            decisions.append(self.by_event(codes))
        lost = (self.events.codes < 0) | (np.array(decisions) < 0).any(axis=0)
        if lost.any() and not self.were_judged:
            noun = "rows" if self.objects is None else "objects"
            warn(f"{lost.sum()} of the new {noun} have a missing value, and were left out.")
        events, rows = self.events.counted(self.events.usable() & ~lost, self.options.repeats)
        if not len(events):
            raise InputError("None of the new rows can be used.")
        absent = [label for label, size in zip(events.axes.labels, events.sizes) if not size]
        if absent and self.has_truth and not self.were_judged:
            warn(f"the new events have none of {listing(absent)}, whose errors go uncounted.")
        return events, [codes[rows] for codes in decisions], rows


def read_new_events(
    axes: Axes, truth: object, scores: object, settings: Settings, needed: Sequence[str]
) -> NewEvents:
    """Return new events of these classes, for policies that read the `needed` columns.

    With a table of scores, `truth` is a column's name.
    """
    options = settings.events
    weights: object = options.weights
    group: object = options.group
    warn_of_reordered_rows(truth, scores, weights, group)
    if isinstance(truth, str):
        data = read_data(scores, truth, settings, needed)
        truth = data.column(truth, "truth")
        weights = data.column(weights, "weights")
        group = data.column(group, "group")
        scores = data.table
    given_labels = axes.labels if axes.merging is None else axes.merging.labels
    column = as_truth_column(truth, given_labels)
    column = as_merged(column, axes.merging, options.missing_value)
    # The classes are the policy's, so no option of this call can add one.
    advice = "Correct the cell, or tune again with every class listed in `labels=`."
    column.codes_among(axes.labels, options.missing_value, advice)
    events = read_events(
        column,
        labels=axes.labels,
        weights=weights,
        repeats=options.repeats,
        group=group,
        drop_missing=options.drops_rows,
        missing_value=options.missing_value,
    )
    events = with_conditions(replace(events, axes=axes), scores, options)
    return _with_looks(NewEvents(events, scores, options))


def _with_looks(new: NewEvents) -> NewEvents:
    if new.options.looks is None:
        return new
    events, objects = as_objects(new.events, new.scores, new.options.looks)
    return replace(new, events=events, objects=objects)


def read_events_without_truth(
    axes: Axes, policy: Policy, scores: object, settings: Settings
) -> NewEvents:
    """Return new events of unknown classes, from the policy's scores or from files of them."""
    options = settings.events
    if named_files(scores):
        scores = _table_for(policy, scores, settings)
    elif is_frame(scores):
        scores = _by_event(as_table(scores, "the table"), policy, settings)
    data = Data(as_table(scores, "the table") if options.column_names else None, {})
    size = len(bare_policy(policy).seeded(0).predict_codes(scores, lenient=True).codes)
    if not size:
        raise InputError("The scores have no events.")
    weights = data.column(options.weights, "weights")
    group = data.column(options.group, "group")
    for name, given in (("weights", weights), ("group", group)):
        length = size if given is None else len(as_column(given, name).coded.codes)
        if length != size:
            raise InputError(
                f"`{name}=` has {length} rows, but the scores have {size}. "
                "Give one row per event, in the same order."
            )
    events = read_events(
        np.zeros(size, np.int8),
        labels=(0, 1),
        weights=weights,
        repeats=options.repeats,
        group=group,
    )
    return _with_looks(NewEvents(replace(events, axes=axes), scores, options, has_truth=False))


def read_table_that_may_lack(
    truth: str, policy: Policy, files: object, settings: Settings
) -> Table:
    """Return the files as one table, read by its column `truth` if it has one."""
    paths = paths_in(files)
    has_pipe = any(str(path) == STANDARD_INPUT or Path(path).is_fifo() for path in paths)
    if has_pipe and len(paths) == 1:
        # It can be read only once, so either kind of name must serve to find the header.
        return _table_for(policy, files, settings, truth)
    try:
        table = read_data(files, truth, settings, columns_read(bare_policy(policy))).table
    except InputError as error:
        # Without the truth's name to go by, a title may have been taken for the header.
        try:
            table = _table_for(policy, files, settings)
        except InputError:
            raise error from None
        if find_truth(table, truth) is not None:
            raise
        return table
    assert table is not None
    if find_truth(table, truth) is not None or has_pipe:
        return table
    return _table_for(policy, files, settings)


def _table_for(policy: Policy, files: object, settings: Settings, *headings: str) -> Table:
    """Return the files as one table, whose header has a column that the policy reads."""
    table = read_table(
        named_files(files),
        settings.files,
        columns=[*headings, *header_names(bare_policy(policy))],
        shared=settings.events.column_names,
        lenient=True,
    )
    return _by_event(table, policy, settings)


def _by_event(table: Table | None, policy: Policy, settings: Settings) -> Table:
    assert table is not None
    wide, _ = by_event(table, None, settings, columns_read(bare_policy(policy)))
    return wide
