"""The tables and sentences that both the summary and the page are made of."""

from collections.abc import Iterator, Sequence

import numpy as np

from rocfold.core.confusion import axes_of
from rocfold.points.figures import Declarations
from rocfold.points.operating_point import OperatingPoint
from rocfold.report.text_table import TextTable
from rocfold.report.words import Wording
from rocfold.results.evaluation import Evaluation, origin_of
from rocfold.results.fusion import Fusion, fusion_name
from rocfold.results.systems import Baseline, SystemResult

_SUMMARIES = {"auc": "AUC (95%)", "vus": "VUS (95%)", "hand_till": "Hand–Till"}


def few(names: Sequence[object], most: int = 12) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


def setting(result: Evaluation, words: Wording) -> list[str]:
    positive = result.best.confusion.positive
    lines = [
        f"{result.events:,} events of {len(result.labels)} classes: {few(result.labels)}"
        + ("" if positive is None else f" (positive: {positive})"),
        f"Goal: {words.goal}",
    ]
    if extra := axes_of(result.best.confusion).extra:
        lines.append(f"Decisions that are no class: {few(extra)}")
    if result.costliest_error:
        lines.append(f"Costliest error: {result.costliest_error}")
    if used := [_columns(name, own) for name, own in result.systems.items() if own.columns]:
        lines.append(f"Columns used: {few(used, 40)}")
    if result.left:
        left = [f"{name or '(unnamed)'} ({why})" for name, why in result.left.items()]
        lines.append(f"Columns left: {few(left)}")
    lines += _dropped_rows(result)
    return lines


def _columns(name: str, system: SystemResult) -> str:
    if system.columns == (name,):
        return name
    if len(system.columns) > 2 and all(name in column for column in system.columns):
        return f"{name} ({len(system.columns)} columns)"
    return f"{name} ({few(system.columns, 6)})"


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
            yield f"Rows dropped for {name}: {few(lost)}"


def systems(result: Evaluation, words: Wording) -> TextTable:
    def figures(point: OperatingPoint) -> list[str]:
        unseen = point.held_out
        held = ["", ""] if unseen is None else [words.value(unseen.value), words.interval(unseen)]
        return [words.value(point.value), *held, words.search(point)]

    def summaries(own: SystemResult) -> list[str]:
        values = [*(getattr(own, name) for name in _SUMMARIES), own.rank_value]
        cells = ["" if value is None else f"{value:.4f}" for value in values]
        for place, span in enumerate((own.auc_interval, own.vus_interval)):
            if span is not None and not np.isnan(span[0]):
                cells[place] += f" ({span[0]:.3f}–{span[1]:.3f})"
        return cells

    titles, rows = [*_SUMMARIES.values(), f"ranked by {result.ranked_by}"], []
    if isinstance(result, Fusion):
        rows.append(
            [fusion_name(result), result.rule, *[""] * len(titles), "", "", *figures(result.best)]
        )
    for name in result.ranking:
        own = result.systems[name]
        untuned = [_baseline(own.untuned, words), _baseline(own.least_cost, words)]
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
    return TextTable(header, rows, text_columns=(0, 1, len(header) - 1))


def _baseline(own: Baseline | None, words: Wording) -> str:
    return "" if own is None else words.value(own.value) + ("" if own.feasible else "*")


def systems_note(result: Evaluation, words: Wording) -> str:
    notes = [
        f"Best constant decision: {result.constant.name}, {_baseline(result.constant, words)}."
    ]
    systems = result.systems.values()
    if any(own.least_cost for own in systems):
        notes.append("Argmax and the least-cost rule are untuned.")
    elif any(own.untuned for own in systems):
        notes.append("Argmax is the untuned policy.")
    if not all(own.feasible for own in (result.constant, *(own.untuned for own in systems)) if own):
        notes.append("A * breaks a limit.")
    family_types = origin_of(result).family_types.values()
    notes += dict.fromkeys(family.note for family in family_types if family.note is not None)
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
    return " ".join(notes)


def rules(result: Fusion, words: Wording) -> TextTable:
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
    return TextTable(["rule", result.ranked_by, "tuned", "search"], rows, text_columns=(0, 3))


def fusion_notes(result: Fusion, words: Wording) -> list[str]:
    policy, dependence, lines = result.best.policy, result.dependence, []
    if unused := [name for name in result.systems if name not in policy.systems]:
        lines.append(f"Left out, as adding too little: {few(unused, 32)}.")
    if result.contributions is not None:
        adds = [f"{name} {words.change(own.value)}" for name, own in result.contributions.items()]
        lines.append(f"Held-out gain that each system adds{words.unit}: {few(adds, 32)}.")
    if result.score_level is not None:
        value, span = words.value(result.score_level.value), words.interval(result.score_level)
        lines.append(f"A linear fusion of the scores themselves has {value} held out ({span}).")
    if tied := [
        f"{label} {own:.2f}" for label, own in dependence.correlation.items() if not np.isnan(own)
    ]:
        lines.append(
            f"Correlation of the labels within each class: {few(tied)}. Assuming independence "
            f"would have predicted {words.value(dependence.value)} for the tuned "
            f"{words.value(result.best.value)}."
        )
    return [*lines, policy.when_missing]


def limits(point: OperatingPoint) -> TextTable:
    rows = [[str(limit), f"{limit.value:.4g}", "", "", ""] for limit in point.limits]
    for row, limit in zip(rows, point.held_out.limits if point.held_out else ()):
        span = " to ".join(f"{end:.3g}" for end in limit.interval or ())
        row[2:] = f"{limit.value:.4g}", span, limit.status.replace("-", " ")
    return TextTable(
        ["limit", "tuned", "held out", "95% interval", "held-out status"], rows, (0, 4)
    )


def declarations(point: OperatingPoint, tuned: Declarations) -> TextTable:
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
    return TextTable(header, list(zip(*columns)), text_columns=(0,))


def limit_notes(point: OperatingPoint, words: Wording) -> list[str]:
    notes, mixture = [], point.mixture
    if level := (point.policy.tuned_for or {}).get("guarantee"):
        notes.append(f"Guaranteed on new events, with confidence {level:g}.")
    if mixture is not None and (not point.feasible or abs(mixture.value - point.value) > 1e-9):
        found = f"{words.value(mixture.value)} ({words.search(mixture)})"
        notes.append(f"A random mixture meets the limits at {found}: {mixture.policy}")
    return notes
