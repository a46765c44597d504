"""Values written into SQL, for queries that cannot take parameters."""

from collections.abc import Iterable


def literal(text: str | None) -> str:
    """Return SQL for the text, or for a missing one."""
    if text is None:
        return "NULL"
    return "'" + text.replace("'", "''") + "'"


def literals(texts: Iterable[str | None]) -> str:
    """Return SQL for the texts, with commas between them."""
    return ", ".join(map(literal, texts))


def identifier(name: str) -> str:
    """Return SQL for a column of this name."""
    return '"' + name.replace('"', '""') + '"'
