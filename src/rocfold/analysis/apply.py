"""A saved policy applied to a file of new events."""

import csv
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from rocfold.core.arguments import read_seed
from rocfold.core.errors import InputError, warn
from rocfold.fusion.policy import FusedPolicy
from rocfold.inputs.files.formats import FileOptions
from rocfold.inputs.files.score_files import Files, read_table
from rocfold.policies.base import Policy
from rocfold.policies.mixture import MixturePolicy
from rocfold.storage.spreadsheet_text import guarded


def write_decisions(
    policy: Policy,
    files: Files,
    options: FileOptions,
    output: TextIO,
    *,
    seed: int | None,
    drop_missing: bool,
    verbatim: bool,
) -> None:
    """The file's rows, as they were written, with a decision added to each."""
    if isinstance(policy, MixturePolicy):
        policy = policy._seeded(read_seed(seed or 0))
    elif seed is not None:
        raise InputError("`rng=` applies to a random mixture, and this policy is not one.")
    options.refuse_idle([path for _, path in files])
    table = read_table(files, options, columns=policy._columns(), lenient=True)
    if (clash := table.find("decision")) is not None:
        raise InputError(f"{table.where} already has a column {clash!r}. Rename or remove it.")
    codes, _ = policy._predict_codes(table, drop_missing)
    for count, why in (
        (table.blank_rows_between, "are blank"),
        ((codes < 0).sum(), "lack a score"),
    ):
        if count:
            warn(f"{count} of the rows {why}, and are not in the output.")
    if isinstance(policy, FusedPolicy) and policy._fallback and (gaps := policy._gaps(table)):
        warn(f"{gaps} of the rows lack a system's score. {policy.when_missing}")

    def rows() -> Iterator[tuple[Any, ...]]:
        yield *table.names, "decision"
        for row, code in zip(table.rows(), codes.tolist(), strict=True):
            if code >= 0:
                yield *row, policy.decisions[code]

    csv.writer(output, lineterminator="\n").writerows(rows() if verbatim else _guarding(rows()))


def _guarding(rows: Iterable[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    changed = 0
    for row in rows:
        safe = tuple(map(guarded, row))
        changed += safe != row
        yield safe
    if changed:
        warn(
            f"in {changed:,} of the rows, text that a spreadsheet would run as a formula has an "
            "apostrophe before it. If a program reads the output, add `verbatim=`."
        )
