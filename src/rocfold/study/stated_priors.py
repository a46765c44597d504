"""The priors that a call states, as `priors=` or as `prevalence=`."""

from dataclasses import replace

from rocfold.core.axes import Axes
from rocfold.core.errors import InputError, listing
from rocfold.core.priors import Priors
from rocfold.goals.goal import Goal
from rocfold.study.settings import GoalOptions


def stated_priors(options: GoalOptions, axes: Axes) -> Priors | None:
    """Return the priors of either option, or None if neither was given."""
    prevalence = options.prevalence
    if prevalence is None:
        return options.priors
    if len(axes.labels) != 2 or len(axes.library) != 2:
        raise InputError(
            f"`prevalence=` is for two classes, but there are {len(axes.labels)}: "
            f"{listing(axes.labels)}. Give each one's share in `priors=`."
        )
    _, positive = axes.sides("`prevalence=`")
    return Priors(
        tuple(prevalence if label == positive else 1 - prevalence for label in axes.labels)
    )


def is_of_rates_alone(goal: Goal) -> bool:
    """Return whether no priors could change the value of the functional, or of any limit."""
    return all(functional.on_rates for functional in goal.functionals)


def carrying(goal: Goal, priors: Priors) -> Goal:
    """Return a goal of the rates alone, with priors that its values ignore.

    They still set the predictive values, and the prevalence at which probabilities hold.
    """
    return replace(goal, functional=replace(goal.functional, priors=priors))
