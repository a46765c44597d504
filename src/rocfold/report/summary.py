"""The text summary of an evaluation or a fusion."""

import textwrap
from collections.abc import Iterator, Sequence

import numpy as np

from rocfold.analysis.results import Baseline, Evaluation, Fusion, SystemResult
from rocfold.core.confusion import Confusion
from rocfold.families.point import Declarations, OperatingPoint
from rocfold.fusion.policy import FusedPolicy
from rocfold.report.words import Wording

_WIDTH = 100
_SUMMARIES = {"auc": "AUC (95%)", "vus": "VUS (95%)", "hand_till": "Hand–Till"}
_MOST_CLASSES_IN_A_GRID = 12


def summary_text(result: Evaluation) -> str:
    words = Wording(result)
    sections = [_setting(result, words), _comparison(result, words)]
    if isinstance(result, Fusion) and len(result.rules) > 1:
        sections.append(_rules(result, words))
    name = "Best fusion" if isinstance(result, Fusion) else f"Best system, {result.ranking[0]}"
    best = result.best
    name = name if best.feasible else name.replace("Best", "Nearest miss,").replace("system, ", "")
    sections += [f"{name}: {best.policy}", _errors_to_expect(best)]
    if best.limits:
        level = (best.policy.tuned_for or {}).get("guarantee")
        promise = f"\nGuaranteed on new events, with confidence {level:g}." if level else ""
        sections.append(_limits(best) + promise)
    if best.mixture is not None and (
        not best.feasible or abs(best.mixture.value - best.value) > 1e-9
    ):
        found = f"{words.value(best.mixture.value)} ({words.search(best.mixture)})"
        sections.append(f"A random mixture meets the limits at {found}: {best.mixture.policy}")
    if best.declarations is not None:
        sections.append(_declarations(best, best.declarations))
    if isinstance(result, Fusion):
        sections.append(_fusion_notes(result, words))
        sections.append(_wrap(f"Verdict: {result.verdict} — {words.verdict(result)}"))
    return printable("\n\n".join(sections))


def printable(text: str) -> str:
    """Control characters in a user's names must not act on the terminal."""
    return "".join(
        each if each.isprintable() or each == "\n" else repr(each)[1:-1] for each in text
    )


def grid(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: Sequence[int]) -> str:
    """A plain table that is never cut short. Columns with nothing in them are left out."""
    from rich.cells import cell_len

    lines = [""] * (len(rows) + 2)
    for index, cells in enumerate(zip(header, *rows)):
        if any(cells[1:]):
            width = max(map(cell_len, cells))
            for line, cell in enumerate([cells[0], "─" * width, *cells[1:]]):
                padding = " " * (width - cell_len(cell))
                lines[line] += (cell + padding if index in text_columns else padding + cell) + "  "
    return "\n".join(line.rstrip() for line in lines)


def _wrap(text: str) -> str:
    return textwrap.fill(text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def _few(names: Sequence[object], most: int = 12) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


def _setting(result: Evaluation, words: Wording) -> str:
    positive = result.best.confusion.positive
    lines = [
        f"{result.events:,} events of {len(result.labels)} classes: {_few(result.labels)}"
        + ("" if positive is None else f" (positive: {positive})"),
        f"Goal: {words.goal}",
    ]
    if result.costliest_error:
        lines.append(f"Costliest error: {result.costliest_error}")
    if used := [_columns(name, own) for name, own in result.systems.items() if own.columns]:
        lines.append(f"Columns used: {_few(used, 40)}")
    if result.left:
        left = [f"{name or '(unnamed)'} ({why})" for name, why in result.left.items()]
        lines.append(f"Columns left: {_few(left)}")
    lines += _dropped_rows(result)
    return "\n".join(map(_wrap, lines))


def _columns(name: str, system: SystemResult) -> str:
    if system.columns == (name,):
        return name
    if len(system.columns) > 2 and all(name in column for column in system.columns):
        return f"{name} ({len(system.columns)} columns)"
    return f"{name} ({_few(system.columns, 6)})"


def _dropped_rows(result: Evaluation) -> Iterator[str]:
    systems = result.systems
    if isinstance(result, Fusion):
        systems = {"all systems": systems[result.ranking[0]]}
    for name, system in systems.items():
        if system.dropped:
            lost = [
                f"{count} {'without a truth' if label is None else f'of {label}'}"
                for label, count in system.dropped.items()
            ]
            yield f"Rows dropped for {name}: {_few(lost)}"


def _comparison(result: Evaluation, words: Wording) -> str:
    def figures(point: OperatingPoint) -> list[str]:
        unseen = point.held_out
        held = ["", ""] if unseen is None else [words.value(unseen.value), words.interval(unseen)]
        return [words.value(point.value), *held, words.search(point)]

    def baseline(own: Baseline | None) -> str:
        return "" if own is None else words.value(own.value) + ("" if own.feasible else "*")

    def summaries(own: SystemResult) -> list[str]:
        values = [*(getattr(own, name) for name in _SUMMARIES), own.rank_value]
        cells = ["" if value is None else f"{value:.4f}" for value in values]
        for place, span in enumerate((own.auc_interval, own.vus_interval)):
            if span is not None and not np.isnan(span[0]):
                cells[place] += f" ({span[0]:.3f}–{span[1]:.3f})"
        return cells

    titles, rows = [*_SUMMARIES.values(), f"ranked by {result.ranked_by}"], []
    if isinstance(result, Fusion):
        rows.append(["fusion", result.rule, *[""] * len(titles), "", "", *figures(result.best)])
    for name in result.ranking:
        own = result.systems[name]
        untuned = [baseline(own.untuned), baseline(own.least_cost)]
        rows.append([name, own.family, *summaries(own), *untuned, *figures(own)])
    header = [
        "system",
        "policy",
        *titles,
        "argmax",
        "least-cost",
        "tuned",
        "held out",
        "95% interval",
        "search",
    ]
    notes = [f"Best constant decision: {result.constant.name}, {baseline(result.constant)}."]
    systems = result.systems.values()
    if any(own.least_cost for own in systems):
        notes.append("Argmax and the least-cost rule are untuned.")
    elif any(own.untuned for own in systems):
        notes.append("Argmax is the untuned policy.")
    if not all(own.feasible for own in (result.constant, *(own.untuned for own in systems)) if own):
        notes.append("A * breaks a limit.")
    if any(own.family == "bayes" for own in systems):
        notes.append(
            "A bayes policy aims at new events; the family multipliers can be proven best."
        )
    if volumes := [own.vus for own in result.systems.values() if own.vus is not None]:
        notes.append(f"Guessing has a VUS of {volumes[0].chance:.4g}.")
    if result.tested:
        notes.append("Held out is on the test events.")
    elif result.folds:
        notes.append(
            f"Held out repeats the tuning in {result.folds} folds: expect this on new events."
        )
    else:
        notes.append("Tuned figures are optimistic: they come from the events used for tuning.")
    return grid(header, rows, text_columns=(0, 1, len(header) - 1)) + "\n" + _wrap(" ".join(notes))


def _rules(result: Fusion, words: Wording) -> str:
    rows = [
        [
            rule.rule,
            "" if rule.rank_value is None else f"{rule.rank_value:.4f}",
            "breaks limits"
            if np.isnan(rule.value) and result.best.limits
            else words.value(rule.value),
            "proven best" if rule.optimal else "best found",
        ]
        for rule in result.rules
    ]
    return grid(["rule", result.ranked_by, "tuned", "search"], rows, text_columns=(0, 3))


def _fusion_notes(result: Fusion, words: Wording) -> str:
    policy, dependence, lines = result.best.policy, result.dependence, []
    assert isinstance(policy, FusedPolicy)
    if unused := [name for name in result.systems if name not in policy.systems]:
        lines.append(f"Left out, as adding too little: {_few(unused, 32)}.")
    if result.contributions is not None:
        adds = [f"{name} {words.change(own.value)}" for name, own in result.contributions.items()]
        lines.append(f"Held-out gain that each system adds{words.unit}: {_few(adds, 32)}.")
    if result.score_level is not None:
        value, span = words.value(result.score_level.value), words.interval(result.score_level)
        lines.append(f"A linear fusion of the scores themselves has {value} held out ({span}).")
    if tied := [
        f"{label} {own:.2f}" for label, own in dependence.correlation.items() if not np.isnan(own)
    ]:
        lines.append(
            f"Correlation of the labels within each class: {_few(tied)}. Assuming independence "
            f"would have predicted {words.value(dependence.value)} for the tuned "
            f"{words.value(result.best.value)}."
        )
    return "\n".join(map(_wrap, [*lines, policy.when_missing]))


def _errors_to_expect(point: OperatingPoint) -> str:
    confusion = point.confusion if point.held_out is None else point.held_out.confusion
    title = "Confusion on these events" if point.held_out is None else "Held-out confusion"
    return f"{title}:\n{confusion_grid(confusion)}"


def _limits(point: OperatingPoint) -> str:
    rows = [[str(limit), f"{limit.value:.4g}", "", "", ""] for limit in point.limits]
    for row, limit in zip(rows, point.held_out.limits if point.held_out else ()):
        span = " to ".join(f"{end:.3g}" for end in limit.interval or ())
        row[2:] = f"{limit.value:.4g}", span, limit.status.replace("-", " ")
    return grid(["limit", "tuned", "held out", "95% interval", "held-out status"], rows, (0, 4))


def _declarations(point: OperatingPoint, tuned: Declarations) -> str:
    def shares(own: Declarations | None) -> list[str]:
        if own is None:
            return [""] * len(names)
        values = own.declaration_rate, own.correct_given_declared, *own.confuser_acceptance.values()
        return ["undefined" if np.isnan(value) else f"{value:.1%}" for value in values]

    names = ["declared, of library events", "correct, of those declared"]
    names += [f"confuser {label} accepted" for label in tuned.confuser_acceptance]
    unseen = [(point.unseen_confusers or {}).get(label) for label in tuned.confuser_acceptance]
    columns = [
        names,
        shares(tuned),
        shares(None if point.held_out is None else point.held_out.declarations),
        ["", "", *("" if share is None else f"{share:.1%}" for share in unseen)],
    ]
    header = ["declarations", "tuned", "held out", "if left out of the tuning"]
    return grid(header, list(zip(*columns)), text_columns=(0,))


def confusion_grid(confusion: Confusion) -> str:
    def cell(truth: int, decision: int) -> str:
        count, rate = confusion.counts[truth, decision], rates[truth, decision]
        figure = f"{count:,.0f}" if count.is_integer() else f"{count:.5g}"
        return figure if np.isnan(rate) or len(confusion.labels) > 6 else f"{figure} ({rate:.1%})"

    rates = confusion.rates
    if len(confusion.labels) <= _MOST_CLASSES_IN_A_GRID:
        rows = [
            [str(label), *(cell(truth, decision) for decision in range(len(confusion.decisions)))]
            for truth, label in enumerate(confusion.labels)
        ]
        return grid(["truth \\ decision", *map(str, confusion.decisions)], rows, text_columns=(0,))
    errors = confusion.counts * confusion._axes.wrong
    worst = np.unravel_index(np.argsort(-errors, axis=None, kind="stable")[:10], errors.shape)
    rows = [
        [
            str(confusion.labels[truth]),
            str(confusion.decisions[decision]),
            cell(truth, decision),
            f"{rates[truth, decision]:.1%}",
        ]
        for truth, decision in zip(*worst)
        if errors[truth, decision] > 0
    ]
    header = ["truth", "decision", "commonest errors", "of the class"]
    return grid(header, rows, text_columns=(0, 1)) if rows else "no errors"
