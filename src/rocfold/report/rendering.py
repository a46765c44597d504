"""What every page has: its template's environment, and the section on reproducing it."""

import json
from collections.abc import Mapping
from importlib import metadata

from rocfold.core.aliases import PathLike
from rocfold.core.confusion import axes_of
from rocfold.core.errors import printable
from rocfold.points.operating_point import OperatingPoint
from rocfold.report import explorer, reproduce, text_table
from rocfold.storage.atomic import replacing
from rocfold.study.recipe import Recipe

# In characters. A longer policy file is left off the page.
_LONGEST_POLICY = 200_000


def write_page(template: str, content: Mapping[str, object], path: PathLike) -> None:
    """Fill in one of the templates, and write it."""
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
    environment.globals["most_classes"] = explorer.MOST_CLASSES
    page = environment.get_template(template).render(content)
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")


def reproducing(
    recipe: Recipe, command: str | None, name: str, point: OperatingPoint
) -> dict[str, object]:
    """Return the variables of the section on reproducing a result, whose answer is this point."""
    policy = json.dumps(point.policy.to_dict(), ensure_ascii=False)
    return {
        "command": command,
        "call": reproduce.python_call(recipe),
        "files": reproduce.fingerprints(recipe),
        "policy_name": name,
        "policy_file": policy if len(policy) <= _LONGEST_POLICY and point.feasible else None,
        "version": metadata.version("rocfold"),
    }
