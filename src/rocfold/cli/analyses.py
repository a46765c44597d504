"""The commands that tune on truthed scores: recommend, evaluate, fuse and compare.

Each imports its own analysis, and the Dask back end only if it is used, so that start-up is quick.
"""

from collections.abc import Callable, Mapping
from typing import Any

from rocfold.cli.options import Details, Json, ScoreFiles, as_keywords, needs_dask, with_flags_for
from rocfold.cli.terminal import Style, reporting_to_stderr, show, tell
from rocfold.core.errors import InfeasibleError, InputError
from rocfold.results.base import Result
from rocfold.results.comparison import Comparison
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion
from rocfold.results.recommendation import Recommendation
from rocfold.study.options import OPTIONS

Analysis = Callable[..., Result | Comparison]

_COMPARE_OPTIONS = [name for name, option in OPTIONS.items() if option.in_compare]
_RECOMMEND_OPTIONS = [name for name in OPTIONS if name != "rank_by"]
_ONLY_IN_RECOMMEND = [name for name, option in OPTIONS.items() if option.only_in_recommend]


@with_flags_for("truth", "functional", *_RECOMMEND_OPTIONS, "scheduler")
def recommend_command(
    files: ScoreFiles, details: Details = False, as_json: Json = False, **flags: Any
) -> None:
    """What to deploy, for one system or several, and how it will do on new events."""
    from rocfold.analysis.recommend import recommend

    if details and as_json:
        raise InputError("The JSON has every detail. Give one of `details=` and `json=`.")
    # Dask tries fewer candidates, so a folder is read into memory unless a scheduler is named.
    on_dask = None if flags.get("scheduler") is None else _recommend_on_dask
    _run(recommend, on_dask, files, Style(as_json, details), flags)


@with_flags_for("truth", "functional", *OPTIONS, "scheduler", hidden=_ONLY_IN_RECOMMEND)
def evaluate_command(files: ScoreFiles, as_json: Json = False, **flags: Any) -> None:
    """Each system alone: its best operating point and summaries."""
    from rocfold.analysis.evaluate import evaluate

    _run(evaluate, _evaluate_on_dask, files, Style(as_json), flags)


@with_flags_for("truth", "functional", *OPTIONS, "rules", "scheduler", hidden=_ONLY_IN_RECOMMEND)
def fuse_command(files: ScoreFiles, as_json: Json = False, **flags: Any) -> None:
    """Each system alone, then the best fusion and whether it helps."""
    from rocfold.analysis.fuse import fuse

    _run(fuse, _fuse_on_dask, files, Style(as_json), flags)


@with_flags_for("truth", "functional", *_COMPARE_OPTIONS, "measure")
def compare_command(files: ScoreFiles, as_json: Json = False, **flags: Any) -> None:
    """Paired tests between the systems."""
    from rocfold.analysis.compare import compare

    _run(compare, None, files, Style(as_json), flags)


def _recommend_on_dask(truth: str, folder: str, **keywords: Any) -> Recommendation:
    from rocfold.partitioned.recommend import recommend

    return recommend(truth, folder, **keywords)


def _evaluate_on_dask(truth: str, folder: str, **keywords: Any) -> Evaluation:
    from rocfold.partitioned.evaluate import evaluate

    return evaluate(truth, folder, **keywords)


def _fuse_on_dask(truth: str, folder: str, **keywords: Any) -> Fusion:
    from rocfold.partitioned.fuse import fuse

    return fuse(truth, folder, **keywords)


def _run(
    in_memory: Analysis,
    on_dask: Analysis | None,
    files: list[str],
    style: Style,
    flags: Mapping[str, object],
) -> None:
    """Call an analysis with a command's flags, say what it wrote, and print its result."""
    keywords = as_keywords(flags)
    truth = keywords.pop("truth")
    scheduler = keywords.pop("scheduler", None)
    try:
        with reporting_to_stderr():
            if on_dask is not None and needs_dask(files, scheduler):
                result = on_dask(truth, files[0], scheduler=scheduler, **keywords)
            else:
                result = in_memory(truth, files, **keywords)
    except InfeasibleError as error:
        if error.nearest is not None:
            show(error.nearest, style)
        raise
    for name, option in OPTIONS.items():
        if option.writes is not None and keywords.get(name) is not None:
            tell(f"Saved the {option.writes} to {keywords[name]}.")
    if (
        keywords.get("save") is not None
        and isinstance(result, Fusion)
        and result.verdict != "better"
    ):
        tell("That is the fused policy. For the best single system's, use evaluate --save.")
    show(result, style)
