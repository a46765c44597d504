"""A loaded file as a table of named columns."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rocfold.core.labels import match_key
from rocfold.inputs.files.file_columns import file_columns
from rocfold.inputs.files.loaded import Loaded, reporting_read_errors
from rocfold.inputs.tables import Table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# A row's cells as they were written, with None for an empty one.
TextRow = tuple[str | None, ...]

_ROWS_PER_FETCH = 10_000


class FileTable(Table):
    """The columns of one file, or of several that were joined or stacked.

    A column is also known as FILE.COLUMN, which becomes its name if another file has one like it.
    """

    def __init__(self, database: "DuckDBPyConnection", loaded: Loaded) -> None:
        self._database = database
        self._loaded = loaded
        keys = [match_key(name) for name in loaded.names]
        stems_by_key: dict[str, set[str]] = {}
        for key, field in zip(keys, loaded.fields):
            stems_by_key.setdefault(key, set()).add(field.stem)
        full_names = [f"{field.stem}.{field.name}" for field in loaded.fields]
        names = [
            full_name if key and len(stems_by_key[key]) > 1 else field.name
            for key, full_name, field in zip(keys, full_names, loaded.fields)
        ]
        self._by_full_name = dict(zip(map(match_key, full_names), names))
        self._original_names = dict(zip(names, loaded.names))
        super().__init__(loaded.where, names, file_columns(database, loaded))

    def find(self, name: object) -> str | None:
        spelling = super().find(name)
        if spelling is not None:
            return spelling
        return self._by_full_name.get(match_key(name))

    def original_name(self, name: str) -> str:
        return self._original_names[name]

    @property
    def blank_rows_between(self) -> int:
        """How many blank rows were passed over with events both above and below them."""
        size = self._loaded.count_rows(self._database)
        return sum(0 < events_above < size for events_above in self._loaded.blanks)

    def rows(self) -> Iterator[TextRow]:
        """Yield each row's cells as they were written, with None for an empty one.

        No column may be read meanwhile, since that would end this query.
        """
        with reporting_read_errors(self.where):
            query = f"SELECT COLUMNS(*)::VARCHAR FROM {self._loaded.relation}"
            cursor = self._database.execute(query)
            while batch := cursor.fetchmany(_ROWS_PER_FETCH):
                yield from batch
