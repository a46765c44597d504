"""From a user's costs and limits to the goal for marks."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from rocfold.core.arguments import float_or_none
from rocfold.core.errors import InputError
from rocfold.core.labels import Label, NameIndex
from rocfold.detectors.goal import FALSE_ALARMS, Stakes
from rocfold.functionals.registry import functional_named
from rocfold.study import parsers

_MISS = "miss"
_OUTCOMES = {
    "miss": _MISS,
    "misses": _MISS,
    "false-alarm": FALSE_ALARMS,
    FALSE_ALARMS: FALSE_ALARMS,
}
_LARGEST = 1e100
_NO_NEGATIVES = (
    " Images hold no countable negatives, so false alarms are counted per image, or per unit of "
    "`area=`."
)
_FOUND_IS_THE_GOAL = (
    " The share of targets found is then the goal. To find more, allow more false alarms, or raise "
    "the cost of a miss in `costs=`."
)
_IN_PLACE_OF = {
    "fpr": _NO_NEGATIVES,
    "specificity": _NO_NEGATIVES,
    "tpr": _FOUND_IS_THE_GOAL,
    "fnr": _FOUND_IS_THE_GOAL,
    "ppv": (
        " Each class's precision is reported. To raise it, allow fewer false alarms, or raise "
        "their cost in `costs=`."
    ),
}


def read_limit(limits: object) -> float | None:
    """Return the limit on false alarms, if there is one."""
    pairs = list(_pairs(limits, "`limits=`"))
    if len(pairs) > 1 or any(_outcome(name) != FALSE_ALARMS for name, _ in pairs):
        raise InputError(
            f"For detections, `limits=` takes one limit, as {FALSE_ALARMS}=0.1; got {limits!r}."
            + "".join(dict.fromkeys(_why_not(name) for name, _ in pairs))
        )
    return pairs[0][1] if pairs else None


def _why_not(name: str) -> str:
    """Return a sentence on what takes the place of a limit that is known for events, if any."""
    functional = functional_named(name)
    if functional is None:
        return ""
    return _IN_PLACE_OF.get(functional.same_as or functional.name, "")


def read_costs(costs: object, labels: tuple[Label, ...]) -> Stakes | None:
    """Return the cost of a miss and of a false alarm in each class. Any that is not given is 1."""
    pairs = list(_pairs(costs, "`costs=`"))
    if not pairs:
        return None
    classes = NameIndex(labels)
    by_outcome = {_MISS: np.ones(len(labels)), FALSE_ALARMS: np.ones(len(labels))}
    given = set()
    # A class's own cost comes after the general one, and replaces it.
    for name, cost in sorted(pairs, key=lambda pair: ":" in pair[0]):
        kind, has_class, label = name.partition(":")
        outcome = _outcome(kind)
        if outcome is None:
            raise InputError(
                "For detections, `costs=` takes miss and false-alarm, each perhaps with a class, "
                f"as miss=5,false-alarm=1,miss:CLASS=20; got {name!r}."
            )
        code = classes.require(label.strip(), "`costs=`") if has_class else None
        if (outcome, code) in given:
            raise InputError(f"`costs=` gives {name!r} twice. Give it once.")
        given.add((outcome, code))
        by_outcome[outcome][slice(None) if code is None else code] = cost
    if not by_outcome[_MISS].any():
        raise InputError(
            "In `costs=`, some miss must cost more than 0, or no mark is worth keeping."
        )
    return Stakes(by_outcome[_MISS], by_outcome[FALSE_ALARMS])


def _outcome(name: str) -> str | None:
    return _OUTCOMES.get(re.sub(r"[_ ]", "-", name.strip().lower()))


def _pairs(given: object, option: str) -> Iterator[tuple[str, float]]:
    """Yield the names and numbers in a dict, or in texts of the form NAME=NUMBER,NAME=NUMBER."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        texts = [text for item in parsers.names(given) for text in item.split(",")]
        pairs = [text.replace("<=", "=").rpartition("=")[::2] for text in texts]
    for name, value in pairs:
        number = None if isinstance(value, bool) else float_or_none(value)
        if not name or number is None or not 0 <= number <= _LARGEST:
            raise InputError(
                f"{option} needs names, each with a number of 0 or more, as NAME=NUMBER; got "
                f"{given!r}."
            )
        yield str(name), number
