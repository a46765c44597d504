"""What every result that is a table can do."""

import importlib
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from rocfold.core.arguments import one_of

Columns = dict[str, Any]


class Tabular(ABC):
    # Whether the first column names the rows, and so is a pandas frame's index.
    _indexed: ClassVar[bool] = False

    @abstractmethod
    def _table(self) -> Columns: ...

    def to_frame(self, library: str = "pandas") -> Any:
        """As a frame of "pandas" or "polars", whichever you have installed."""
        library, table = one_of("`library=`", library, ("pandas", "polars")), self._table()
        frame = importlib.import_module(library).DataFrame(table)
        indexed = self._indexed and library == "pandas"
        return frame.set_index(next(iter(table))) if indexed else frame

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the same table as CSV."""
        from rocfold.storage.spreadsheet_text import save_table

        save_table(self._table(), path)

    def _repr_html_(self) -> str:
        from rocfold.report.notebook import notebook_html

        return notebook_html(self)


def columns_of(rows: Sequence[dict[str, Any]]) -> Columns:
    """Rows as columns, with None where a row has no entry."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}
