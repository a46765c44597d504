"""A saved policy applied to a file of new events."""

import csv
from collections.abc import Iterator
from typing import TextIO

from rocfold.core.arguments import read_seed
from rocfold.core.errors import InputError, warn
from rocfold.inputs.files.score_files import Files, read_table
from rocfold.inputs.long.wide_table import WideTable
from rocfold.policies.base import asked_in_words, columns_read, header_names
from rocfold.policies.public import Policy, bare_policy, has_prices
from rocfold.storage.spreadsheet_text import Row, guarding
from rocfold.study.data import by_event
from rocfold.study.settings import Settings


def write_decisions(
    policy: Policy,
    files: Files,
    settings: Settings,
    output: TextIO,
    *,
    seed: int | None,
    verbatim: bool,
) -> None:
    """Write the files' rows as CSV, as they were written, with a decision added to each.

    A policy with prices adds the systems that each row asked too. Unless `verbatim`, text that a
    spreadsheet would run as a formula is guarded.
    """
    bare = bare_policy(policy)
    if bare.is_random:
        bare = bare.seeded(read_seed(seed or 0))
    elif seed is not None:
        raise InputError("`rng=` applies to a random mixture, and this policy is not one.")
    options = settings.files
    options.refuse_unused([path for _, path in files])
    table = read_table(files, options, columns=header_names(bare), lenient=True)
    added = ["decision", "asked"] if has_prices(policy) else ["decision"]
    for clash in filter(None, map(table.find, added)):
        raise InputError(f"{table.where} already has a column {clash!r}. Rename or remove it.")
    events, _ = by_event(table, "truth", settings, columns_read(bare))
    predictions = bare.predict_codes(events, settings.events.drop_missing)
    # Each of an event's rows gets its decision.
    of_row = events.layout.event_of_row if isinstance(events, WideTable) else slice(None)
    codes = predictions.codes[of_row]
    further = [asked_in_words(bare, predictions)[of_row]] if has_prices(policy) else []
    if table.blank_rows_between:
        warn(f"{table.blank_rows_between} of the rows are blank, and are not in the output.")
    if (codes < 0).any():
        warn(f"{(codes < 0).sum()} of the rows lack a score, and are not in the output.")
    for note in filter(None, (bare.missing_note(events), bare.unseen_note(events))):
        warn(note)

    def rows() -> Iterator[Row]:
        yield *table.names, *added
        for row, code, *cells in zip(table.rows(), codes.tolist(), *further, strict=True):
            if code >= 0:
                yield *row, bare.decisions[code], *cells

    csv.writer(output, lineterminator="\n").writerows(rows() if verbatim else guarding(rows()))
