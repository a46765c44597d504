"""Files whose columns have types, as Parquet, Arrow and JSON give them, as views in DuckDB."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rocfold.inputs.column_types import reason_in_type
from rocfold.inputs.columns import row_from_zero
from rocfold.inputs.files.loaded import Field, Loaded, new_sql_name

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

_SIGNED_TYPES = {"TINYINT", "SMALLINT", "INTEGER", "BIGINT"}
_UNSIGNED_TYPES = {"UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT"}
# The DuckDB types that NumPy holds as they are. Any other is read as text.
_NUMERIC_TYPES = {"BOOLEAN", "FLOAT", "DOUBLE"} | _SIGNED_TYPES | _UNSIGNED_TYPES


def load_typed(
    source: "DuckDBPyRelation", where: str, stem: str, reasons: Mapping[str, str] | None = None
) -> Loaded:
    """Make a view of the source in its database, in which every column is numbers or text.

    `reasons` says by name which columns the file's metadata show to be no system, and why.
    """
    fields = []
    selected = []
    for index, (name, sql_type) in enumerate(zip(source.columns, source.types)):
        is_numeric = str(sql_type) in _NUMERIC_TYPES
        cast = "" if is_numeric else "::VARCHAR"
        # A column is chosen by its position, so that its name need not be quoted.
        selected.append(f"#{index + 1}{cast} AS c{index}")
        fields.append(
            Field(
                name.strip(),
                where=f"{where}, column {name!r}",
                row_name=row_from_zero,
                stem=stem,
                is_numeric=is_numeric,
                why_no_system=reason_in_type(sql_type.id) or (reasons or {}).get(name),
            )
        )
    relation = new_sql_name()
    source.project(", ".join(selected)).create_view(relation)
    return Loaded(where, relation, fields)
