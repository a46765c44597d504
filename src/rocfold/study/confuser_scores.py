"""Whether a system's scores are to be renormalised once the confusers' own are left out."""

import contextlib
from dataclasses import replace

import numpy as np

from rocfold.core.errors import InputError
from rocfold.core.systems import UNNAMED_SYSTEM, Source, System
from rocfold.inputs.loading import load_columns
from rocfold.inputs.lookup import locate
from rocfold.inputs.renormalising import ALWAYS, AUTO, NEVER, probability_scale, stated_scale


def scale_to_renormalise(system: System, origin: object, renormalise: str) -> str | None:
    """Return the scale on which to renormalise the system, or None to leave it as it is.

    `origin` is the table or array that it was read from, and `renormalise` the user's option.
    """
    if not system.source.all_classes or renormalise == NEVER:
        return None
    if renormalise == ALWAYS:
        return stated_scale(system.values[~system.missing], system.source.name)
    whole = _with_confusers(system, origin) or system
    return probability_scale(whole.values[~whole.missing])


def _with_confusers(system: System, origin: object) -> System | None:
    """Return the system with a score for every class, if the user gave those."""
    source = system.source
    library = [source.all_classes.index(label) for label in source.classes]
    # A system that was given as a table of its own need not have its name on its columns.
    for name in (source.name, UNNAMED_SYSTEM):
        sought = replace(source, name=name, classes=source.all_classes, all_classes=(), columns=())
        with contextlib.suppress(InputError):
            whole = load_columns(sought, locate(sought, origin).columns)
            # The columns that were found must be this system's, and not another's.
            is_this_system = np.array_equal(whole.values[:, library], system.values, equal_nan=True)
            if is_this_system and not whole.missing.all():
                return whole
    return None


def refuse_unused_renormalise(renormalise: str, sources: list[Source]) -> None:
    """Raise an error if `renormalise=` was given and no system could be renormalised."""
    if renormalise != AUTO and not any(source.all_classes for source in sources):
        raise InputError("`renormalise=` applies to a score per class, with `confusers=`.")
