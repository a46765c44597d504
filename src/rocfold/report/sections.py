"""The tables and sentences that both the summary and the page are made of."""

from collections.abc import Iterator

import numpy as np

from rocfold.core.axes import Axes
from rocfold.core.confusion import Confusion, axes_of
from rocfold.core.labels import Label
from rocfold.core.systems import Source
from rocfold.points.figures import BROKEN, Declarations, breaches
from rocfold.points.operating_point import OperatingPoint, has_budget
from rocfold.policies.public import bare_policy
from rocfold.report.stars import star, starred_values
from rocfold.report.text_table import TextTable, confusion_table, limit_cells
from rocfold.report.words import Wording, few
from rocfold.results.base import Result, origin_of
from rocfold.results.deployment import leading_points
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion, fusion_name
from rocfold.results.recommendation import Recommendation
from rocfold.results.systems import Baseline, SystemResult

_MOST_SYSTEMS_LISTED = 40
_MOST_COLUMNS_LISTED = 6
_MOST_FUSED_LISTED = 32

NO_BETTER_MIXTURE = "No random mixture does better, so the single policy is saved."


def setting(result: Result, words: Wording, with_columns: bool = True) -> list[str]:
    """Return the lines that say what was read, and what was asked."""
    axes = axes_of(result.best.confusion)
    combining = _sources_of_looks(result)
    noun = "objects" if combining else "events"
    classes = f"{result.events:,} {noun} of {len(result.labels)} classes: {few(result.labels)}"
    if axes.positive is not None:
        classes += f" (positive: {axes.positive})"
    lines = [classes, *_merged_classes(axes), f"Goal: {words.goal}"]
    if combining:
        ways = [f"{source.name} by their {source.looks}" for source in combining]
        lines.append(f"Looks are combined: {few(ways)}")
    if axes.extra:
        lines.append(f"Decisions that are no class: {few(axes.extra)}")
    if result.costliest_error:
        lines.append(f"Costliest error: {result.costliest_error}")
    used = [_columns(name, columns) for name, columns in _columns_read(result).items() if columns]
    if used and with_columns:
        lines.append(f"Columns used: {few(used, _MOST_SYSTEMS_LISTED)}")
    if result.left:
        left = [f"{name or '(unnamed)'} ({why})" for name, why in result.left.items()]
        lines.append(f"Columns left: {few(left)}")
    renormalised = _renormalised(result)
    if renormalised:
        lines.append(
            f"Renormalised to add up to 1 without the confusers' scores: {few(renormalised)}. "
            "To keep them as given, set renormalise to never."
        )
    lines += _dropped_rows(result)
    return lines


def _sources_of_looks(result: Result) -> list[Source]:
    """Return the sources that combine looks: the best policy's, and each system's own."""
    points = [result.best, *(result.systems.values() if isinstance(result, Evaluation) else ())]
    sources = [source for point in points for source in bare_policy(point.policy).inputs]
    return list({source.name: source for source in sources if source.looks}.values())


def _merged_classes(axes: Axes) -> list[str]:
    """Return a line that says which labels make up each class, if any is not just its own."""
    merging = axes.merging
    if merging is None:
        return []
    made = [name for name in axes.labels if merging.members(name) != (name,)]
    return [f"Classes: {'; '.join(f'{name} is {few(merging.members(name))}' for name in made)}"]


def _renormalised(result: Result) -> list[str]:
    """Return the names of the systems whose scores were made to add up to 1."""
    points = leading_points(result, most=len(origin_of(result).families))
    sources = [source for point in points.values() for source in bare_policy(point.policy).inputs]
    return list(dict.fromkeys(source.name for source in sources if source.renormalise))


def _columns_read(result: Result) -> dict[str, tuple[str, ...]]:
    if isinstance(result, Evaluation):
        return {name: system.columns for name, system in result.systems.items()}
    assert isinstance(result, Recommendation)
    return result.columns


def _columns(name: str, columns: tuple[str, ...]) -> str:
    if columns == (name,):
        return name
    if len(columns) > 2 and all(name in column for column in columns):
        return f"{name} ({len(columns)} columns)"
    return f"{name} ({few(columns, _MOST_COLUMNS_LISTED)})"


def _dropped_rows(result: Result) -> Iterator[str]:
    lacking = "a truth" if result.best.conditions is None else "a truth or a condition"
    for name, dropped in _dropped_by_system(result).items():
        lost = [
            f"{count} without {lacking}" if label is None else f"{count} of {label}"
            for label, count in dropped.items()
        ]
        if lost:
            yield f"Rows dropped for {name}: {few(lost)}"


def _dropped_by_system(result: Result) -> dict[str, dict[Label | None, int]]:
    if isinstance(result, Fusion):
        return {"all systems": result.systems[result.ranking[0]].dropped}
    if isinstance(result, Evaluation):
        return {name: system.dropped for name, system in result.systems.items()}
    assert isinstance(result, Recommendation)
    return {"all systems": result.dropped}


def systems(result: Evaluation, words: Wording) -> TextTable:
    """Return the table with a row for each system, best first, under one for any fusion."""
    summaries = ["AUC (95%)", "VUS (95%)", "Hand–Till (95%)", f"ranked by {result.ranked_by}"]
    baselines = ["argmax", "least-cost"]
    figures = ["tuned", "held out", "95% interval", "search"]
    rows = []
    if isinstance(result, Fusion):
        blanks = [""] * len(summaries + baselines)
        rows.append([fusion_name(result), result.rule, *blanks, *_figures(result.best, words)])
    for name in result.ranking:
        system = result.systems[name]
        rows.append(
            [
                name,
                system.family,
                _summary(system.auc, system.auc_interval),
                _summary(system.vus, system.vus_interval),
                _summary(system.hand_till, system.hand_till_interval),
                _summary(system.rank_value),
                _baseline(system.untuned, words),
                _baseline(system.least_cost, words),
                *_figures(system, words),
            ]
        )
    header = ["system", "policy", *summaries, *baselines, *figures]
    return TextTable(header, rows, text_columns=(0, 1, len(header) - 1))


def _summary(value: float | None, interval: tuple[float, float] | None = None) -> str:
    text = "" if value is None else f"{value:.4f}"
    if interval is not None and not np.isnan(interval[0]):
        text += f" ({interval[0]:.3f}–{interval[1]:.3f})"
    return text


def _baseline(baseline: Baseline | None, words: Wording) -> str:
    if baseline is None:
        return ""
    return words.value(baseline.value) + ("" if baseline.feasible else "*")


def _figures(point: OperatingPoint, words: Wording) -> list[str]:
    held_out = ["", ""]
    if point.held_out is not None:
        held_out = [
            words.value(point.held_out.value) + star(point.held_out.limits),
            words.interval(point.held_out),
        ]
    return [words.value(point.value) + star(point.limits), *held_out, words.search(point)]


def systems_note(result: Evaluation, words: Wording) -> str:
    """Return the sentences that explain the table of systems."""
    origin = origin_of(result)
    constant = result.constant
    listed = result.systems.values()
    argmaxes = [system.untuned for system in listed if system.untuned is not None]
    notes = [f"Best constant decision: {constant.name}, {_baseline(constant, words)}."]
    if any(system.least_cost for system in listed):
        notes.append("Argmax and the least-cost rule are untuned.")
    elif argmaxes:
        notes.append("Argmax is the untuned policy.")
    starred = list(starred_values(result))
    if starred:
        notes.append(f"A * breaks a limit: {few(starred, _MOST_SYSTEMS_LISTED)}.")
    if origin.goal.chooses_before_testing and len(result.systems) > 1:
        notes.append("The order was settled without the events that test the guarantee.")
    notes += dict.fromkeys(family.note for family in origin.family_types.values() if family.note)
    volumes = [system.vus for system in listed if system.vus is not None]
    if volumes:
        notes.append(f"Guessing has a VUS of {volumes[0].chance:.4g}.")
    if any(map(_lacks_an_interval, listed)):
        notes.append("An area has no interval if a class has only one event or group.")
    if result.tested:
        notes.append("Held out is on the test events.")
    elif result.folds:
        notes.append(
            f"Held out repeats the tuning in {result.folds} folds: expect this on new events."
        )
    else:
        notes.append("Tuned figures are optimistic: they come from the events used for tuning.")
    if isinstance(result, Fusion) and result.folds and result.gain is not None:
        notes.append(
            f"The fusion's gain is on the best single system: {result.ranking[0]} on all the "
            "events, and chosen again in each fold."
        )
    if origin.close_winner is not None:
        notes.append(
            f"For {origin.close_winner} it also allows for the choice of the best system, since "
            "others are about as good. The other rows do not, so the best of them is partly luck."
        )
    return " ".join(notes)


def _lacks_an_interval(system: SystemResult) -> bool:
    intervals = (system.auc_interval, system.vus_interval, system.hand_till_interval)
    return any(interval is not None and np.isnan(interval[0]) for interval in intervals)


def rules(result: Fusion, words: Wording) -> TextTable:
    """Return the table with a row for each rule that was searched."""
    rows = []
    for rule in result.rules:
        breaks_limits = np.isnan(rule.value) and result.best.limits
        value = "breaks limits" if breaks_limits else words.value(rule.value)
        search = "proven best" if rule.optimal else "best found"
        rows.append([rule.rule, _summary(rule.rank_value), value, search])
    return TextTable(["rule", result.ranked_by, "tuned", "search"], rows, text_columns=(0, 3))


def fusion_notes(result: Fusion, words: Wording) -> list[str]:
    """Return the lines on what each system adds, how they go together, and missing scores."""
    policy = result.best.policy
    lines = []
    unused = [name for name in result.systems if name not in policy.systems]
    if unused:
        lines.append(f"Left out, as adding too little: {few(unused, _MOST_FUSED_LISTED)}.")
    if result.contributions is not None:
        unit = ", in percentage points" if words.is_error_rate else ""
        gains = [
            f"{name} {words.change(gain.value)}" for name, gain in result.contributions.items()
        ]
        lines.append(
            f"Held-out gain that each system adds{unit}: {few(gains, _MOST_FUSED_LISTED)}."
        )
    if result.score_level is not None:
        value = words.value(result.score_level.value)
        interval = words.interval(result.score_level)
        broken = breaches(result.score_level.limits)
        but = f", but breaks {broken}" if broken else ""
        lines.append(
            f"A linear fusion of the scores themselves has {value} held out ({interval}){but}."
        )
    correlations = [
        f"{label} {correlation:.2f}"
        for label, correlation in result.dependence.correlation.items()
        if not np.isnan(correlation)
    ]
    if correlations:
        lines.append(
            f"Correlation of the labels within each class: {few(correlations)}. Assuming "
            f"independence would have predicted {words.value(result.dependence.value)} for the "
            f"tuned {words.value(result.best.value)}."
        )
    return [*lines, policy.when_missing]


def limits(point: OperatingPoint) -> TextTable:
    """Return the table of the point's limits, tuned and held out."""
    rows = []
    for index, limit in enumerate(point.limits):
        held_out = ["", "", ""]
        if point.held_out is not None:
            held_out = limit_cells(point.held_out.limits[index])
            is_budget = has_budget(point) and limit is point.limits[-1]
            if point.guaranteed and not is_budget and point.held_out.limits[index].status != BROKEN:
                # The guarantee is the one statement on new events; this test would be a second.
                held_out[-1] = ""
        rows.append([str(limit), f"{limit.value:.4g}", *held_out])
    return TextTable(
        ["limit", "tuned", "held out", "95% interval", "held-out status"], rows, (0, 4)
    )


def declarations(point: OperatingPoint, tuned: Declarations) -> TextTable:
    """Return the table of what a policy that may reject declares."""
    confusers = list(tuned.confuser_acceptance)
    names = [
        f"declared, of {'library' if confusers else 'all'} events",
        "correct, of those declared",
    ]
    names += [f"confuser {label} accepted" for label in confusers]
    held_out = [""] * len(names)
    if point.held_out is not None and point.held_out.declarations is not None:
        held_out = _declared_shares(point.held_out.declarations)
    unseen = point.unseen_confusers or {}
    if_unseen = [f"{unseen[label]:.1%}" if label in unseen else "" for label in confusers]
    rows = list(zip(names, _declared_shares(tuned), held_out, ["", "", *if_unseen]))
    header = ["declarations", "tuned", "held out", "if left out of the tuning"]
    return TextTable(header, rows, text_columns=(0,))


def _declared_shares(declared: Declarations) -> list[str]:
    shares = [declared.declaration_rate, declared.correct_given_declared]
    shares += declared.confuser_acceptance.values()
    return ["undefined" if np.isnan(share) else f"{share:.1%}" for share in shares]


def guarantee_of(point: OperatingPoint) -> str | None:
    """Return the words that end a sentence on a guaranteed limit, or None without a guarantee."""
    tuned_for = point.policy.tuned_for or {}
    confidence = tuned_for.get("guarantee")
    if not confidence:
        return None
    words = f"on new events, with confidence {confidence:g}"
    if tuned_for.get("guarantee_over") == "groups":
        words += ", for the mean of the groups' own rates"
    return words


def mixture_notes(point: OperatingPoint, words: Wording) -> list[str]:
    """Return a note on a random mixture, with its own confusion, if it does better."""
    mixture = point.mixture
    if mixture is None or not words.shows_mixture(point):
        return [NO_BETTER_MIXTURE] if words.wants_mixture and mixture is not None else []
    value = f"{words.value(mixture.value)} ({words.search(mixture)})"
    lines = [
        f"A random mixture meets the limits at {value}: {mixture.policy}",
        f"Its expected confusion on these events:\n{confusion_table(mixture.confusion)}",
    ]
    if point.held_out is not None:
        lines.append("The mixture's figures are as tuned. Held-out ones are for the single policy.")
    if words.wants_mixture:
        lines.append("The mixture is the policy that is saved.")
    return ["\n".join(lines)]


def confusions(point: OperatingPoint, is_tested: bool | None) -> dict[str, Confusion]:
    """Return, by title, the policy's own confusion and any held-out one.

    `is_tested` says whether that is from test events, and not from folds. None is not knowing.
    """
    if point.held_out is None:
        return {"Confusion on these events": point.confusion}
    held_out = "Held-out confusion"
    if is_tested:
        held_out += ", of this policy on the test events"
    elif is_tested is not None:
        held_out += ", pooling the policies that were tuned in the folds"
    return {
        "This policy's own confusion, on the events that tuned it": point.confusion,
        held_out: point.held_out.confusion,
    }
