"""The report: one HTML page that needs no network."""

import json
from importlib import metadata
from typing import TYPE_CHECKING

from rocfold.core.aliases import PathLike
from rocfold.core.confusion import axes_of
from rocfold.core.errors import printable
from rocfold.functionals.public import bare_functional
from rocfold.points.operating_point import OperatingPoint
from rocfold.report import explorer, reproduce, sections, text_table
from rocfold.report.answer import Answer, answer_to
from rocfold.report.pictures import ranking_picture, trade_offs_of
from rocfold.report.words import Wording, with_flags
from rocfold.results.base import origin_of
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion, fusion_name
from rocfold.storage.atomic import check_output, replacing

if TYPE_CHECKING:
    from jinja2 import Environment

_MOST_CONFUSIONS = 6
# In characters. A longer policy file is left off the page.
_LONGEST_POLICY = 200_000


def save_report(result: Evaluation, path: PathLike) -> None:
    """Write the page, unless `path` is one of the result's inputs."""
    check_output(path, axes_of(result.best.confusion).input_files)
    page = _environment().get_template("page.html").render(_content(result))
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")


def _environment() -> "Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rocfold.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {
        "percent": text_table.percent,
        "count": text_table.count_text,
        "as_rows": text_table.confusion_table,
        "axes": axes_of,
    }
    return environment


def _content(result: Evaluation) -> dict[str, object]:
    """Return every variable of the page's template."""
    words = Wording(result)
    answer = answer_to(result, words)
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
        "limits": sections.limits(point) if point.limits else None,
        "limit_notes": sections.limit_notes(point, words),
        "costed": bare_functional(result.functional).takes_costs,
        "declarations": declarations,
        "systems": sections.systems(result, words),
        "systems_note": sections.systems_note(result, words),
        "fusion": _fusion(result, words) if isinstance(result, Fusion) else None,
        "ranking": ranking_picture(result, words),
        "command": command,
        "call": reproduce.python_call(recipe),
        "files": reproduce.fingerprints(recipe),
        "policy_file": _policy_file(point),
        "version": metadata.version("rocfold"),
        "most_classes": explorer.MOST_CLASSES,
        **vars(trade_offs_of(result, answer)),
    }


def _other_points(result: Evaluation, answer: Answer) -> dict[str, OperatingPoint]:
    """Return the fusion and the leading systems, but for the one that is recommended."""
    points = {fusion_name(result): result.best} if isinstance(result, Fusion) else {}
    points |= {name: result.systems[name] for name in result.ranking[:_MOST_CONFUSIONS]}
    return {name: point for name, point in points.items() if name != answer.name}


def _policy_file(point: OperatingPoint) -> str | None:
    text = json.dumps(point.policy.to_dict(), ensure_ascii=False)
    return text if len(text) <= _LONGEST_POLICY and point.feasible else None


def _fusion(result: Fusion, words: Wording) -> dict[str, object]:
    return {
        "rules": sections.rules(result, words),
        "notes": sections.fusion_notes(result, words),
        "policy": result.best.policy,
    }
