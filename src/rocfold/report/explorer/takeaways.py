"""The policy file, the cost file and the command that a reader takes from the explorer.

Each is a *frame*: pieces of text, between which the script puts the reader's numbers. So names are
spelt, quoted and guarded here, by the code that does so everywhere else.
"""

import json
from dataclasses import replace

from rocfold.core.axes import Axes
from rocfold.core.confusion import axes_of
from rocfold.functionals.costs import BAYES_COST
from rocfold.goals.goal import Goal
from rocfold.points.operating_point import OperatingPoint
from rocfold.report import reproduce
from rocfold.report.explorer.offers import Offers
from rocfold.report.layout.isolation import Isolator
from rocfold.storage.json_fields import Document
from rocfold.storage.spreadsheet_text import cell_as_written
from rocfold.study.recipe import Omitted, Recipe

# Marks a place in a saved form. No name that was read from a file has a null character.
SLOT = "\0slot"
COST_FILE = "costs.csv"
# The arguments that stated the old goal, which the reader's costs replace.
_OF_THE_GOAL = (
    "functional",
    "costs",
    "priors",
    "prevalence",
    "limits",
    "limits_in_each",
    "guarantee",
    "rank_by",
    "mixture",
)
_PRIOR = "@prior@"


def as_json(document: Document) -> str:
    """Return a saved form as text."""
    return json.dumps(document, ensure_ascii=False, allow_nan=False)


def around_slots(document: Document) -> list[str]:
    """Return the text of a saved form, cut where it has a `SLOT`."""
    return as_json(document).split(json.dumps(SLOT))


def policy_frame(offers: Offers) -> list[str]:
    """Return the text of a policy, around the places where one of these offers goes."""
    if offers.fitted is None:
        return ["", ""]
    whole = offers.deployable(0).document()
    saved = offers.points.policy_at(0).document()
    return around_slots({name: SLOT if field == saved else field for name, field in whole.items()})


def record_opening(chosen: OperatingPoint, goal: Goal) -> Document:
    """Return the parts of a downloaded policy's `tuned_for` that no cost or prior changes."""
    counts = chosen.confusion.counts
    for_costs = Goal(BAYES_COST, prices=goal.prices)
    record = for_costs.saved(axes_of(chosen.confusion), counts.sum(axis=1))
    fixed = {
        name: field
        for name, field in record.items()
        if name not in ("costs", "priors", "priors_stated")
    }
    expected = (chosen.policy.tuned_for or {}).get("expected", {})
    of_events = {name: expected[name] for name in ("sample", "systems") if name in expected}
    return {"fixed": as_json(fixed | {"guarantee": None}), "expected": of_events}


def cost_file_frame(axes: Axes) -> Document:
    """Return a cost file's header, and the first cell of each of its rows."""
    return {
        "name": COST_FILE,
        "header": ",".join(cell_as_written(str(name)) for name in ("truth", *axes.decisions)),
        "rows": [cell_as_written(str(label)) for label in axes.labels],
    }


def new_run_frames(recipe: Recipe, axes: Axes, shown: Isolator) -> Document:
    """Return how to run again with the cost file: at the sample's priors, and at stated ones."""
    arguments = {
        name: value for name, value in recipe.arguments.items() if name not in _OF_THE_GOAL
    }
    arguments["costs"] = COST_FILE
    plain = replace(recipe, arguments=arguments)

    def with_priors(placeholder: object) -> Recipe:
        priors = dict.fromkeys(axes.labels, placeholder)
        return replace(recipe, arguments=arguments | {"priors": priors})

    # A call shows what was omitted by its bare name, and so without quotation marks.
    stated = reproduce.command(with_priors(_PRIOR))
    stated = stated or reproduce.python_call(with_priors(Omitted(_PRIOR)))
    return {
        "plain": shown(reproduce.command(plain) or reproduce.python_call(plain)),
        "stated": shown(stated).split(_PRIOR),
    }
