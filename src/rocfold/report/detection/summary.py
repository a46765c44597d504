"""What `detections` says: the answer first, and then the evidence."""

from collections.abc import Iterable, Sequence

from rocfold.core.errors import printable
from rocfold.report.detection import tables
from rocfold.report.detection import words as sentences
from rocfold.report.detection.words import MarkWording
from rocfold.report.notebook import part_html
from rocfold.report.summary import parts_text
from rocfold.report.text_table import TextTable, confusion_table
from rocfold.results.detection.result import Detections, asked_of

# Sentences and tables that belong together.
Section = Sequence[str | TextTable]

MOST_ROWS = 10


def summary_text(result: Detections) -> str:
    """Return what the command prints."""
    return as_text(_sections(result))


def summary_html(result: Detections) -> str:
    """Return the same for a notebook."""
    return as_html(_sections(result))


def as_text(sections: Iterable[Section]) -> str:
    """Return the sections for a terminal, with an empty line between them."""
    return printable("\n\n".join(map(parts_text, filter(None, sections))))


def as_html(sections: Iterable[Section]) -> str:
    """Return the sections for a notebook."""
    return "".join(part_html(part) for section in sections for part in section)


def _sections(result: Detections) -> list[Section]:
    words = MarkWording(asked_of(result).goal)
    best = result.best
    figures = best.held_out or best
    answer = [
        f"{sentences.headline(result)}.",
        *sentences.expectations(result, words),
        *sentences.about_the_limit(best, words),
    ]
    if result.verdict is not None:
        answer.append(f"Verdict: {result.verdict} — {sentences.verdict(result, words)}")
    has_classes = len(result.labels) > 1
    return [
        [*answer, *sentences.contributions(result, words)],
        [tables.classes_table(figures.by_class, best.policy.thresholds, MOST_ROWS)],
        [confusion_table(figures.confusion)] if has_classes else [],
        tables.condition_parts(figures.conditions, words, MOST_ROWS),
        [tables.candidates_table(result, words, MOST_ROWS), *sentences.about_candidates(result)],
        [tables.curves_table(result.curves, "curve", len(result.curves))],
        sentences.setting(result, words),
    ]
