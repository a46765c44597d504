"""A saved policy applied to a file of new events."""

import csv
from typing import TextIO

from rocfold.core.errors import InputError, warn
from rocfold.core.folds import read_seed
from rocfold.families.mixture import MixturePolicy
from rocfold.families.policy import Policy
from rocfold.fusion.policy import FusedPolicy
from rocfold.io.atomic import PathLike
from rocfold.io.file_table import read_table


def write_decisions(
    policy: Policy, path: PathLike, output: TextIO, seed: int | None, drop_missing: bool
) -> None:
    """The file's rows, as they were written, with a decision added to each."""
    if isinstance(policy, MixturePolicy):
        policy = policy._seeded(read_seed(seed or 0))
    elif seed is not None:
        raise InputError("`rng=` applies to a random mixture, and this policy is not one.")
    table = read_table(path, policy._columns())
    if (clash := table.find("decision")) is not None:
        raise InputError(f"{path} already has a column {clash!r}. Rename or remove it.")
    codes, _ = policy._predict_codes(table, drop_missing)
    for count, why in (
        (table.blank_rows_between, "are blank"),
        ((codes < 0).sum(), "lack a score"),
    ):
        if count:
            warn(f"{count} of the rows {why}, and are not in the output.")
    if isinstance(policy, FusedPolicy) and policy._fallback and (gaps := policy._gaps(table)):
        warn(f"{gaps} of the rows lack a system's score. {policy.when_missing}")
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow([*table.names, "decision"])
    writer.writerows(
        (*row, policy.decisions[code])
        for row, code in zip(table.rows(), codes.tolist(), strict=True)
        if code >= 0
    )
