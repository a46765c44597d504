"""A saved policy applied to a file of new events."""

import csv
from typing import TextIO

from rocfold.core.errors import InputError
from rocfold.families.policy import Policy
from rocfold.io.atomic import PathLike
from rocfold.io.file_table import read_table


def write_decisions(policy: Policy, path: PathLike, output: TextIO) -> None:
    """The file's rows, as they were written, with a decision added to each."""
    table = read_table(path, policy._columns())
    if (clash := table.find("decision")) is not None:
        raise InputError(f"{path} already has a column {clash!r}. Rename or remove it.")
    codes, _ = policy._predict_codes(table)
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow([*table.names, "decision"])
    writer.writerows(
        (*row, policy.decisions[code])
        for row, code in zip(table.rows(), codes.tolist(), strict=True)
    )
