"""The text summary of an evaluation, a fusion or one operating point."""

import textwrap
from collections.abc import Iterable

from rocfold.core.errors import printable
from rocfold.points.diagnostics import Diagnostics
from rocfold.points.operating_point import OperatingPoint
from rocfold.report import sections
from rocfold.report.conditions import condition_parts
from rocfold.report.diagnostics import accuracy_parts, cost_parts, cost_sentence
from rocfold.report.text_table import TextTable, confusion_table
from rocfold.report.words import Wording
from rocfold.results.base import origin_of
from rocfold.results.deployment import advised_diagnostics
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion

_WIDTH = 100


def summary_text(result: Evaluation) -> str:
    """Return what the command prints for `evaluate` or `fuse`."""
    words = Wording(result)
    best = result.best
    parts: list[object] = [
        wrapped(sections.setting(result, words)),
        f"{sections.systems(result, words)}\n{wrapped([sections.systems_note(result, words)])}",
    ]
    if isinstance(result, Fusion) and len(result.rules) > 1:
        parts.append(sections.rules(result, words))
    parts += [f"{_title_of_best(result)}: {best.policy}", confusions_text(best, result.tested)]
    if best.limits:
        parts += [_limits_text(best), *sections.mixture_notes(best, words)]
    if best.declarations is not None:
        parts.append(sections.declarations(best, best.declarations))
    parts.append(parts_text(condition_parts(best, words.measure, words.value)))
    if isinstance(result, Fusion):
        parts.append(wrapped(sections.fusion_notes(result, words)))
        parts.append(wrapped([f"Verdict: {result.verdict} — {words.verdict(result)}"]))
    name, diagnostics = advised_diagnostics(result)
    parts.append(parts_text(accuracy_parts(diagnostics, name, is_whole=False)))
    parts.append(wrapped([cost_sentence(diagnostics)]))
    opinion = origin_of(result).second_opinion
    if opinion is not None and opinion.gain is not None:
        unit = " points" if words.is_error_rate else ""
        gain = f"{words.change(opinion.gain)}{unit}"
        parts.append(f"rocfold recommend is likely to do better: a quick trial gained {gain}.")
    return printable("\n\n".join(filter(None, map(str, parts))))


def _title_of_best(result: Evaluation) -> str:
    is_fusion = isinstance(result, Fusion)
    if result.best.feasible:
        return "Best fusion" if is_fusion else f"Best system, {result.ranking[0]}"
    return "Nearest miss, fusion" if is_fusion else f"Nearest miss, {result.ranking[0]}"


def point_text(point: OperatingPoint) -> str:
    """Return one operating point: its value, its policy, its confusion and its limits."""
    name = (point.policy.tuned_for or {}).get("functional", "value")
    lines: list[object] = [f"{name} {point.value:.4g} ({_search_ending(point)}): {point.policy}"]
    if point.held_out is not None:
        lines.append(f"Held out: {repr(point.held_out).strip('<>')}")
    lines.append(confusions_text(point, is_tested=None))
    if point.limits:
        lines.append(_limits_text(point))
    return printable("\n".join(map(str, lines)))


def diagnostics_text(diagnostics: Diagnostics, name: str | None = None) -> str:
    """Return all the tables of a policy's diagnostics, with their notes."""
    texts = map(parts_text, (accuracy_parts(diagnostics, name), cost_parts(diagnostics)))
    return printable("\n\n".join(filter(None, texts)))


def _search_ending(point: OperatingPoint) -> str:
    if not point.feasible:
        return "breaks limits"
    if point.optimal:
        return "proven best"
    return "best found" if point.bound is None else f"none beats {point.bound:.4g}"


def wrapped(paragraphs: Iterable[str]) -> str:
    """Return the paragraphs in lines that fit a terminal."""
    return "\n".join(
        textwrap.fill(text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        for text in paragraphs
    )


def parts_text(parts: Iterable[str | TextTable]) -> str:
    """Return sentences and tables that belong together, one under the other."""
    return "\n".join(wrapped([part]) if isinstance(part, str) else str(part) for part in parts)


def confusions_text(point: OperatingPoint, is_tested: bool | None) -> str:
    """Return the policy's own confusion and any held-out one, each under its title."""
    confusions = sections.confusions(point, is_tested)
    return "\n\n".join(f"{title}:\n{confusion_table(one)}" for title, one in confusions.items())


def _limits_text(point: OperatingPoint) -> str:
    guarantee = sections.guarantee_of(point)
    return f"{sections.limits(point)}" + (f"\nGuaranteed {guarantee}." if guarantee else "")
