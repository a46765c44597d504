"""The report of `recommend`, `evaluate` or `fuse`: the answer, and then the evidence."""

from rocfold.core.aliases import PathLike
from rocfold.core.confusion import axes_of
from rocfold.policies.public import saved_policy
from rocfold.report import common, evidence, recommendation, reproduce, sections, use
from rocfold.report.answer import Answer, answer_to, capitalised, certainty, errors_in_words
from rocfold.report.conditions import conditions_of
from rocfold.report.key_figures import key_figures
from rocfold.report.layout.blocks import Page
from rocfold.report.layout.isolation import Isolator
from rocfold.report.layout.rendering import write_page
from rocfold.report.pictures import pictured_sections
from rocfold.report.words import Wording
from rocfold.results.base import Result, origin_of
from rocfold.results.deployment import as_asked
from rocfold.results.evaluation import Evaluation
from rocfold.results.recommendation import Recommendation
from rocfold.runtime.threads import activity
from rocfold.storage.atomic import check_output


@activity("Writing the report")
def save_report(result: Result, path: PathLike) -> None:
    """Write the page, unless `path` is one of the result's inputs."""
    check_output(path, axes_of(result.best.confusion).input_files)
    isolated = Isolator(_users_names(result))
    write_page(_page(result, isolated), isolated, path)


def _users_names(result: Result) -> list[object]:
    axes = axes_of(result.best.confusion)
    conditions = [value for each in conditions_of(result.best) for value in each.condition.values()]
    return [*axes.labels, *axes.decisions, *origin_of(result).family_types, *conditions]


def _page(result: Result, isolated: Isolator) -> Page:
    words = Wording(result)
    if isinstance(result, Recommendation):
        answer = _recommended(result, words)
    else:
        assert isinstance(result, Evaluation)
        answer = answer_to(result, words)
    recipe = origin_of(result).recipe
    command = reproduce.command(recipe)
    events, *others = sections.setting(result, words)
    goal = f"Goal: {words.goal}"
    *pictures, explorer = pictured_sections(result, answer, words, isolated)
    return Page(
        headline=answer.headline,
        setting=[events, goal],
        key_figures=key_figures(result, answer, words),
        answers={
            "Errors to expect": answer.errors,
            "Does fusion help?": [answer.fusion] if answer.fusion else [],
            "How sure is that?": answer.certainty,
        },
        warnings=common.warnings_shown(result.warnings, has_command=command is not None),
        policy=saved_policy(answer.point.policy).outline(),
        policy_file=common.policy_file_of(answer.point),
        deploying="rocfold apply policy.json new.csv -o decisions.csv",
        sections=[
            evidence.ranking(result, answer, words),
            evidence.confusions(result, answer, words),
            evidence.accuracy(result, answer),
            evidence.conditions(result, answer, words),
            evidence.prices(result, words),
            evidence.looks(result, words),
            *pictures,
            evidence.field_curves(result),
            explorer,
            common.reproducing(recipe, command, [line for line in others if line != goal]),
        ],
    )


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
