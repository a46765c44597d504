"""The functionals by name. The first is the default."""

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
