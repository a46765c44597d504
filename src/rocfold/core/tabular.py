"""What every result that is a table can do."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from rocfold.core.aliases import PathLike
from rocfold.core.arguments import one_of

# A table: each column's cells by its name.
Columns = dict[str, Any]


class Tabular(ABC):
    """A result that can be had as a frame, a CSV file or a table in a notebook."""

    # Whether the first column names the rows, and so is a pandas frame's index.
    _indexed: ClassVar[bool] = False

    @abstractmethod
    def _table(self) -> Columns:
        """Return the result's table."""

    @abstractmethod
    def _input_files(self) -> tuple[Path, ...]:
        """Return the files that the result was computed from, which it must not overwrite."""

    def _notebook_table(self) -> Columns:
        """Return the table to show in a notebook, which may leave out long columns."""
        return self._table()

    def to_frame(self, library: str = "pandas") -> Any:
        """Return the table as a data frame.

        Parameters
        ----------
        library
            "pandas" or "polars", whichever you have installed.

        Returns
        -------
        pandas.DataFrame or polars.DataFrame
            The table.
        """
        library = one_of("`library=`", library, ("pandas", "polars"))
        table = self._table()
        frame = importlib.import_module(library).DataFrame(table)
        if self._indexed and library == "pandas":
            return frame.set_index(next(iter(table)))
        return frame

    def to_csv(self, path: PathLike) -> None:
        """Write the table of `to_frame` as a CSV file.

        Parameters
        ----------
        path
            The file to write.

        Raises
        ------
        InputError
            If the file cannot be written, or is one that the result was read from.
        """
        from rocfold.storage.tables import save_result_table

        save_result_table(self._table(), path, self._input_files())

    def _repr_html_(self) -> str:
        from rocfold.report.notebook import table_html

        return table_html(repr(self), self._notebook_table())


def columns_of(rows: Sequence[Mapping[str, object]]) -> Columns:
    """Return rows as columns, with None where a row has no entry."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}
