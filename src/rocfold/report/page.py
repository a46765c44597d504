"""The report: one HTML page that needs no network."""

import functools

from rocfold.core.aliases import PathLike
from rocfold.core.conditions import in_words
from rocfold.core.confusion import axes_of
from rocfold.functionals.public import bare_functional
from rocfold.inputs.conditions import MAX_CONDITIONS
from rocfold.points.operating_point import OperatingPoint
from rocfold.report import recommendation, reproduce, sections, use
from rocfold.report.answer import Answer, answer_to, capitalised, certainty, errors_in_words
from rocfold.report.conditions import condition_parts, conditions_of
from rocfold.report.pictures import price_picture, ranking_picture, trade_offs_of
from rocfold.report.rendering import reproducing, write_page
from rocfold.report.words import Wording, with_flags
from rocfold.results.base import Result, origin_of
from rocfold.results.deployment import as_asked, leading_points
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion
from rocfold.results.recommendation import Recommendation
from rocfold.runtime.threads import activity
from rocfold.storage.atomic import check_output

_MOST_CONFUSIONS = 6
_MOST_CONDITION_CONFUSIONS = 60


@activity("Writing the report")
def save_report(result: Result, path: PathLike) -> None:
    """Write the page, unless `path` is one of the result's inputs."""
    check_output(path, axes_of(result.best.confusion).input_files)
    write_page("page.html", _content(result), path)


def _content(result: Result) -> dict[str, object]:
    """Return every variable of the page's template."""
    words = Wording(result)
    if isinstance(result, Recommendation):
        answer = _recommended(result, words)
        evidence = _candidates(result, words)
    else:
        assert isinstance(result, Evaluation)
        answer = answer_to(result, words)
        evidence = _systems(result, words)
    point = answer.point
    recipe = origin_of(result).recipe
    command = reproduce.command(recipe)
    declarations = None
    if point.declarations is not None:
        declarations = sections.declarations(point, point.declarations)
    return {
        "answer": answer,
        "setting": sections.setting(result, words),
        "warnings": list(map(with_flags, result.warnings)) if command else result.warnings,
        "others": _other_points(result, answer),
        "limits_of": sections.limits,
        "mixture_notes": sections.mixture_notes(point, words),
        "confusions_of": functools.partial(sections.confusions, is_tested=result.tested),
        "costed": bare_functional(result.functional).takes_costs,
        "declarations": declarations,
        **evidence,
        "has_candidates": isinstance(result, Recommendation),
        "fusion": _fusion(result, words) if isinstance(result, Fusion) else None,
        "conditions": condition_parts(answer.single, words.measure, words.value, MAX_CONDITIONS),
        "condition_confusions": {
            in_words(each.condition): each.confusion
            for each in conditions_of(answer.single)[:_MOST_CONDITION_CONFUSIONS]
        },
        "ranking": ranking_picture(result, words),
        **reproducing(recipe, command, answer.name, point),
        **vars(trade_offs_of(result, answer)),
    }


def _recommended(result: Recommendation, words: Wording) -> Answer:
    """Return the answer of `recommend`, whose point is the one that `save=` writes."""
    point = as_asked(result, result.best)
    fusion = None
    if result.verdict is not None:
        fusion = capitalised(recommendation.verdict(result, words))
    return Answer(
        name=result.name,
        point=point,
        single=result.best,
        headline=recommendation.headline(result),
        errors=[*errors_in_words(result, point, words), *use.price_sentence(result)],
        fusion=fusion,
        certainty=certainty(result, point, words),
    )


def _candidates(result: Recommendation, words: Wording) -> dict[str, object]:
    """Return the table of all the candidates, its note, and the findings that follow it."""
    everything = len(result.candidates)
    return {
        "ranked": recommendation.candidates_table(result, words, everything, with_tuned=True),
        "ranked_note": recommendation.table_note(result),
        "findings": [*recommendation.findings(result, words, with_intervals=True), *result.notes],
        "condition_verdict": use.condition_verdict(result, words),
        "prices": [*use.price_list(result), *use.price_parts(result, words)],
        "price_picture": price_picture(result, words),
        "looks": use.looks_parts(result, words),
    }


def _systems(result: Evaluation, words: Wording) -> dict[str, object]:
    """Return the same for the systems."""
    return {
        "ranked": sections.systems(result, words),
        "ranked_note": sections.systems_note(result, words),
        "findings": [],
        "condition_verdict": [],
        "prices": [],
        "price_picture": None,
        "looks": [],
    }


def _other_points(result: Result, answer: Answer) -> dict[str, OperatingPoint]:
    """Return the leading points, but for the one that is recommended."""
    points = leading_points(result, _MOST_CONFUSIONS)
    return {name: point for name, point in points.items() if name != answer.name}


def _fusion(result: Fusion, words: Wording) -> dict[str, object]:
    return {
        "rules": sections.rules(result, words),
        "notes": sections.fusion_notes(result, words),
        "policy": result.best.policy,
    }
