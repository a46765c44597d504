"""Results as tables in a notebook."""

import html
import math
from collections.abc import Sequence

from rocfold.core.tabular import Columns
from rocfold.points.diagnostics import Diagnostics
from rocfold.points.operating_point import OperatingPoint
from rocfold.report import recommendation, sections
from rocfold.report.check import Part, check_parts, field_parts, parts_without_truth
from rocfold.report.conditions import condition_parts
from rocfold.report.diagnostics import accuracy_parts, cost_parts
from rocfold.report.text_table import TextTable, confusion_table
from rocfold.report.words import Wording
from rocfold.results.base import Result
from rocfold.results.check import Check, CheckWithoutTruth
from rocfold.results.deployment import advised_diagnostics, as_asked
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion
from rocfold.results.recommendation import Recommendation

_MOST_ROWS = 20
_MOST_COLUMNS = 24


def table_html(title: str, table: Columns) -> str:
    """Return the start of a table, under its result's repr if that is a short one in brackets."""
    heading = _paragraph(title) if title.startswith("<") else ""
    return heading + _html(_first_rows(table))


def evaluation_html(result: Evaluation) -> str:
    """Return the main parts of the summary of `evaluate` or `fuse`."""
    words = Wording(result)
    parts = [
        *map(_paragraph, sections.setting(result, words)[:2]),
        _html(sections.systems(result, words)),
        *_policy_and_errors(result.best, result.tested),
        *map(part_html, condition_parts(result.best, words.measure, words.value)),
    ]
    guarantee = sections.guarantee_of(result.best)
    if guarantee:
        parts.append(_paragraph(f"Guaranteed {guarantee}."))
    if isinstance(result, Fusion):
        parts.append(_paragraph(f"Verdict: {result.verdict} — {words.verdict(result)}"))
    return "".join([*parts, _advised_html(result)])


def recommendation_html(result: Recommendation) -> str:
    """Return the answer of `recommend`, the leading candidates, and the policy with its errors."""
    words = Wording(result)
    best = as_asked(result, result.best)
    answer = recommendation.answer_lines(result, words)
    further = recommendation.further_sections(result, words, is_whole=False)
    findings = recommendation.findings(result, words, with_intervals=False)
    parts = [
        f"<p><strong>{html.escape(recommendation.headline(result))}.</strong></p>",
        *map(_paragraph, answer),
        _html(recommendation.candidates_table(result, words, _MOST_ROWS, with_tuned=False)),
        *(part_html(part) for section in further for part in section),
        *map(_paragraph, [*findings, *result.notes, *sections.setting(result, words)[:2]]),
        *_policy_and_errors(best, result.tested),
        _advised_html(result),
    ]
    return "".join(parts)


def diagnostics_html(diagnostics: Diagnostics, name: str | None = None) -> str:
    """Return all the tables of a policy's diagnostics, with their notes."""
    return "".join(map(part_html, [*accuracy_parts(diagnostics, name), *cost_parts(diagnostics)]))


def _advised_html(result: Result) -> str:
    name, diagnostics = advised_diagnostics(result)
    return diagnostics_html(diagnostics, name)


def check_html(result: Check | CheckWithoutTruth) -> str:
    """Return the summary of `check`."""
    if isinstance(result, Check):
        return "".join(map(part_html, [*check_parts(result), *field_parts(result)]))
    return "".join(map(part_html, parts_without_truth(result)))


def part_html(part: Part) -> str:
    """Return a sentence or a table, or nothing."""
    if part is None:
        return ""
    return _paragraph(part) if isinstance(part, str) else _html(part)


def _policy_and_errors(point: OperatingPoint, is_tested: bool) -> list[str]:
    """Return the point's policy, its own and held-out confusions, and any limits."""
    parts = [f"<pre>{html.escape(str(point.policy))}</pre>"]
    for title, confusion in sections.confusions(point, is_tested).items():
        parts += [_paragraph(f"{title}:"), _html(confusion_table(confusion))]
    if point.limits:
        parts.append(_html(sections.limits(point)))
    return parts


def _first_rows(table: Columns) -> TextTable:
    """Return the top left of a table, with dots where it goes on."""
    names = list(table)[:_MOST_COLUMNS]
    more_columns = ["…"] if len(table) > _MOST_COLUMNS else []
    columns = [table[name][:_MOST_ROWS] for name in names]
    rows = [[*map(_cell, row), *more_columns] for row in zip(*columns)]
    if len(table[names[0]]) > _MOST_ROWS:
        rows.append(["…"] * len(rows[0]))
    return TextTable([*names, *more_columns], rows)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return "–" if math.isnan(value) else f"{value:.5g}"


def _paragraph(text: str) -> str:
    return f"<p>{html.escape(text)}</p>"


def _html(table: TextTable) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        return "".join(f"<{tag}>{html.escape(cells[index])}</{tag}>" for index in table.filled)

    body = "".join(f"<tr>{row(cells, 'td')}</tr>" for cells in table.rows)
    return f"<table><thead><tr>{row(table.header, 'th')}</tr></thead><tbody>{body}</tbody></table>"
