"""Results as tables in a notebook."""

import html
import math
from typing import Any

from rocfold.core.tabular import Columns
from rocfold.report import sections
from rocfold.report.text_table import TextTable, confusion_table
from rocfold.report.words import Wording
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion

_MOST_ROWS, _MOST_COLUMNS = 20, 24


def table_html(title: str, table: Columns) -> str:
    return _paragraph(title) * title.startswith("<") + _html(_first_rows(table))


def evaluation_html(result: Evaluation) -> str:
    words, best = Wording(result), result.best
    parts = [
        *map(_paragraph, sections.setting(result, words)[:2]),
        _html(sections.systems(result, words)),
        f"<pre>{html.escape(str(best.policy))}</pre>",
        _html(confusion_table((best.held_out or best).confusion)),
        _html(sections.limits(best)) * bool(best.limits),
    ]
    if isinstance(result, Fusion):
        parts.append(_paragraph(f"Verdict: {result.verdict} — {words.verdict(result)}"))
    return "".join(parts)


def _first_rows(table: dict[str, Any]) -> TextTable:
    names = list(table)[:_MOST_COLUMNS]
    more = ["…"] * (len(table) > _MOST_COLUMNS)
    rows = [[*map(_cell, row), *more] for row in zip(*(table[own][:_MOST_ROWS] for own in names))]
    rows += [["…"] * len(rows[0])] * (len(table[names[0]]) > _MOST_ROWS)
    return TextTable([*names, *more], rows, ())


def _cell(value: Any) -> str:
    return (
        str(value) if not isinstance(value, float) else "–" if math.isnan(value) else f"{value:.5g}"
    )


def _paragraph(text: str) -> str:
    return f"<p>{html.escape(text)}</p>"


def _html(grid: TextTable) -> str:
    def row(cells: Any, tag: str) -> str:
        return "".join(f"<{tag}>{html.escape(cells[index])}</{tag}>" for index in grid.filled)

    body = "".join(f"<tr>{row(cells, 'td')}</tr>" for cells in grid.rows)
    return f"<table><thead><tr>{row(grid.header, 'th')}</tr></thead><tbody>{body}</tbody></table>"
