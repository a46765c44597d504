"""The text summary of an evaluation, a fusion or one operating point."""

import textwrap
from collections.abc import Iterable

from rocfold.core.errors import printable
from rocfold.points.operating_point import OperatingPoint
from rocfold.report import sections
from rocfold.report.text_table import confusion_table
from rocfold.report.words import Wording
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion

_WIDTH = 100


def summary_text(result: Evaluation) -> str:
    words, best = Wording(result), result.best
    parts: list[object] = [
        _wrap(sections.setting(result, words)),
        f"{sections.systems(result, words)}\n{_wrap([sections.systems_note(result, words)])}",
    ]
    if isinstance(result, Fusion) and len(result.rules) > 1:
        parts.append(sections.rules(result, words))
    name = "Best fusion" if isinstance(result, Fusion) else f"Best system, {result.ranking[0]}"
    name = name if best.feasible else name.replace("Best", "Nearest miss,").replace("system, ", "")
    parts += [f"{name}: {best.policy}", _errors_to_expect(best)]
    if best.limits:
        parts += [sections.limits(best), *sections.limit_notes(best, words)]
    if best.declarations is not None:
        parts.append(sections.declarations(best, best.declarations))
    if isinstance(result, Fusion):
        parts.append(_wrap(sections.fusion_notes(result, words)))
        parts.append(_wrap([f"Verdict: {result.verdict} — {words.verdict(result)}"]))
    return printable("\n\n".join(map(str, parts)))


def point_text(point: OperatingPoint) -> str:
    name = (point.policy.tuned_for or {}).get("functional", "value")
    bound = "best found" if point.bound is None else f"none beats {point.bound:.4g}"
    search = "breaks limits" if not point.feasible else "proven best" if point.optimal else bound
    lines: list[object] = [f"{name} {point.value:.4g} ({search}): {point.policy}"]
    if point.held_out is not None:
        lines.append(f"Held out: {repr(point.held_out).strip('<>')}")
    lines += [_errors_to_expect(point), *[sections.limits(point)] * bool(point.limits)]
    return printable("\n".join(map(str, lines)))


def _wrap(paragraphs: Iterable[str]) -> str:
    return "\n".join(
        textwrap.fill(text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        for text in paragraphs
    )


def _errors_to_expect(point: OperatingPoint) -> str:
    title = "Confusion on these events" if point.held_out is None else "Held-out confusion"
    return f"{title}:\n{confusion_table((point.held_out or point).confusion)}"
