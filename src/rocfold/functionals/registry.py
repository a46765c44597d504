"""The functionals by name, of which the first is the default, and users' other names for them."""

from dataclasses import replace

from rocfold.functionals.base import BareFunctional
from rocfold.functionals.costs import BAYES_COST
from rocfold.functionals.margins import MARGIN_FUNCTIONALS
from rocfold.functionals.ratios import (
    CORRECT_GIVEN_DECLARED,
    DECLARATION_RATE,
    RIGHT_AND_WRONG_SHARES,
)
from rocfold.functionals.two_class import TWO_CLASS_RATIOS

FUNCTIONALS: dict[str, BareFunctional] = {
    functional.name: functional
    for functional in (
        BAYES_COST,
        *RIGHT_AND_WRONG_SHARES,
        *TWO_CLASS_RATIOS,
        DECLARATION_RATE,
        CORRECT_GIVEN_DECLARED,
        *MARGIN_FUNCTIONALS,
    )
}

# Each is the same functional under the name that its users know, which results then show.
SYNONYMS: dict[str, BareFunctional] = {
    name: replace(FUNCTIONALS[usual], name=name, same_as=usual)
    for name, usual in {
        "sensitivity": "tpr",
        "recall": "tpr",
        "precision": "ppv",
        "pd": "tpr",
        "pfa": "fpr",
        "fmr": "fpr",
        "fnmr": "fnr",
    }.items()
}
# The goal under such a limit alone is the same too, in the words of the same field.
SYNONYMS["pfa"] = replace(SYNONYMS["pfa"], usual_goal="pd")
SYNONYMS["fmr"] = replace(SYNONYMS["fmr"], usual_goal="fnmr")


def functional_named(name: object) -> BareFunctional | None:
    """Return the functional of this name or synonym, in any letter case and with _ or -."""
    if not isinstance(name, str):
        return None
    return (FUNCTIONALS | SYNONYMS).get(name.strip().lower().replace("_", "-"))
