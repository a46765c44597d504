"""The report: one HTML page that needs no network."""

import functools
import json
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from rocfold.core.aliases import PathLike
from rocfold.core.errors import printable
from rocfold.families.public import bare_family
from rocfold.functionals.public import bare_functional
from rocfold.manifold.bare_manifold import BareManifold
from rocfold.manifold.manifold_curve import curve_of
from rocfold.report import explorer, figures, manifold_figures, reproduce, sections, text_table
from rocfold.report.answer import Answer, answer_to
from rocfold.report.drawing import as_svg
from rocfold.report.words import Wording, with_flags
from rocfold.results.evaluation import Evaluation, origin_of
from rocfold.results.fusion import Fusion, best_family, fusion_name
from rocfold.search.family import AnyFamily
from rocfold.storage.atomic import check_output, replacing

_MOST_TRADE_OFFS = 3
_MOST_CONFUSIONS = 6
_LONGEST_POLICY = 200_000


@dataclass(frozen=True)
class Picture:
    svg: str
    description: str


def save_report(result: Evaluation, path: PathLike) -> None:
    check_output(path, origin_of(result).recipe.files)
    page = _environment().get_template("page.html").render(_content(result))
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")


def _environment() -> Any:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rocfold.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"percent": text_table.percent, "count": text_table.count_text}
    return environment


def _content(result: Evaluation) -> dict[str, Any]:
    words = Wording(result)
    answer = answer_to(result, words)
    point, command = answer.point, reproduce.command(origin_of(result).recipe)
    named = {fusion_name(result): result.best} if isinstance(result, Fusion) else {}
    named |= {name: result.systems[name] for name in result.ranking[:_MOST_CONFUSIONS]}
    policy_file = json.dumps(point.policy.to_dict(), ensure_ascii=False)
    content = {
        "answer": answer,
        "setting": sections.setting(result, words),
        "warnings": [with_flags(own) if command else own for own in result.warnings],
        "others": {name: own for name, own in named.items() if name != answer.name},
        "limits": sections.limits(point) if point.limits else None,
        "limit_notes": sections.limit_notes(point, words),
        "costed": bare_functional(result.functional).takes_costs,
        "declarations": point.declarations and sections.declarations(point, point.declarations),
        "systems": sections.systems(result, words),
        "systems_note": sections.systems_note(result, words),
        "fusion": _fusion(result, words) if isinstance(result, Fusion) else None,
        "ranking": Picture(
            as_svg(
                functools.partial(figures.plot_ranking, result),
                (5, 1.4 + 0.3 * min(len(result.systems) + 1, figures.MOST_RANKED)),
            ),
            f"The {words.measure} of each system",
        ),
        "command": command,
        "call": reproduce.python_call(origin_of(result).recipe),
        "files": reproduce.fingerprints(origin_of(result).recipe),
        "policy_file": policy_file
        if len(policy_file) <= _LONGEST_POLICY and point.feasible
        else None,
        "version": metadata.version("rocfold"),
        "confusion_rows": text_table.confusion_table,
        "most_classes": explorer.MOST_CLASSES,
    }
    return content | _trade_offs(result, answer)


def _fusion(result: Fusion, words: Wording) -> dict[str, Any]:
    return {
        "rules": sections.rules(result, words),
        "notes": sections.fusion_notes(result, words),
        "policy": result.best.policy,
    }


def _trade_offs(result: Evaluation, answer: Answer) -> dict[str, Any]:
    own = result.systems.get(answer.name)
    family: AnyFamily = (
        bare_family(best_family(result))
        if own is None
        else bare_family(origin_of(result).families[answer.name])
    )
    content: dict[str, Any] = {"curves": None, "surface": [], "trade_offs": [], "explorer": None}
    if len(family.labels) > explorer.MOST_CLASSES or not family.events.totals.all():
        return content
    point, seed = answer.single, origin_of(result).goal.seed
    manifold = explorer.manifold_for_page(family, point, seed)
    content |= {
        "explorer": explorer.explorer_data(manifold, point, origin_of(result).goal),
        "exact": manifold.exact,
    }
    if figures.has_curves(result):
        fused = None
        if isinstance(result, Fusion):
            fused = (
                manifold
                if own is None
                else explorer.manifold_for_page(bare_family(result.fused_family), result.best, seed)
            )
        draw = functools.partial(
            figures.plot_curves,
            result,
            chosen=point,
            fused=None if fused is None else curve_of(fused),
        )
        return content | {"curves": Picture(as_svg(draw, (5, 4.4)), "ROC curves")}
    return content | _manifold_pictures(manifold, answer)


def _manifold_pictures(manifold: BareManifold, answer: Answer) -> dict[str, list[Picture]]:
    chosen, axes = answer.single.confusion, manifold.axes
    surface = functools.partial(manifold_figures.plot_surface, manifold, chosen=chosen)
    trade_off = functools.partial(manifold_figures.plot_trade_off, manifold, chosen=chosen)
    return {
        "surface": [
            Picture(as_svg(surface, (4.6, 3.9), relief), "The surface of right decisions")
            for relief in (True, False)
            if manifold_figures.has_surface(axes)
        ],
        "trade_offs": [
            Picture(as_svg(functools.partial(trade_off, cells=cells), (3.6, 3.9)), "Two errors")
            for cells in manifold_figures.contested(chosen.errors, axes)[:_MOST_TRADE_OFFS]
        ],
    }
