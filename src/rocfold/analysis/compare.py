"""Paired tests between systems."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from rocfold.analysis.areas import area_of, measure_for
from rocfold.analysis.fits import Fit, pooled
from rocfold.core.arguments import one_of
from rocfold.core.errors import InfeasibleError, InputError, listing, warn
from rocfold.core.systems import System
from rocfold.core.tabular import Columns, Tabular
from rocfold.functionals.public import Functional
from rocfold.goals.objective import Objective
from rocfold.inference.held_out import jointly
from rocfold.inference.paired import JointEstimates, holm
from rocfold.inference.splits import Splits
from rocfold.manifold.summaries import Summary
from rocfold.results import warning_signs
from rocfold.runtime.threads import run_each
from rocfold.storage.json_fields import finite_or_none
from rocfold.study.preparation import Options, prepare
from rocfold.study.study import Study

MEASURES = ("auc", "vus", "hand-till", "held-out")
MAX_COMPARED_SYSTEMS = 100
_TUNING_OPTIONS = (
    "costs",
    "priors",
    "limits",
    "reject",
    "family",
    "effort",
    "folds",
    "system_labels",
)


@dataclass(frozen=True)
class PairTest:
    """`difference` is a − b on the `events` that both have. `p_holm` allows for all the pairs."""

    a: str
    b: str
    events: int
    difference: float
    interval: tuple[float, float]
    z: float
    p: float
    p_holm: float

    def to_dict(self) -> dict[str, Any]:
        figures = {
            name: finite_or_none(getattr(self, name)) for name in ("difference", "z", "p", "p_holm")
        }
        return vars(self) | figures | {"interval": list(map(finite_or_none, self.interval))}


@dataclass(frozen=True, repr=False)
class Comparison(Tabular):
    """Every pair of systems, and one test of whether any differ, on the events that all have."""

    measure: str
    values: dict[str, float]
    events: int
    pairs: tuple[PairTest, ...]
    chi_square: float
    degrees_of_freedom: int
    p: float

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "format": 1,
            "measure": self.measure,
            "events": self.events,
            "values": {name: finite_or_none(value) for name, value in self.values.items()},
            "pairs": [pair.to_dict() for pair in self.pairs],
            "chi_square": finite_or_none(self.chi_square),
            "degrees_of_freedom": self.degrees_of_freedom,
            "p": finite_or_none(self.p),
        }

    def _table(self) -> Columns:
        rows = [vars(pair) | dict(zip(("low", "high"), pair.interval)) for pair in self.pairs]
        names = "a", "b", "events", "difference", "low", "high", "z", "p", "p_holm"
        return {name: [row[name] for row in rows] for name in names}

    def _input_files(self) -> tuple[Path, ...]:
        return ()

    def __repr__(self) -> str:
        from rocfold.report.comparison import comparison_text

        return comparison_text(self)


def compare(
    truth: Any,
    systems: Any,
    functional: Functional | str | None = None,
    *,
    measure: str | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Test whether systems differ on the same events.

    `measure` is "auc", "vus", "hand-till", or "held-out" for the held-out value of the functional.
    By default it is "held-out" if a functional or another tuning option is given, and otherwise
    the summary that suits the scores. The other arguments are those of `evaluate`. Rows with a
    missing value are dropped for each pair separately.
    """
    for name in ("save", "manifold", "report", "mixture", "rank_by", "guarantee", "test"):
        if options.get(name) is not None and options.get(name) is not False:
            raise InputError(f"`{name}=` does not apply to a comparison.")
    study = prepare(truth, systems, functional, options, "compare")
    if not 2 <= len(study.systems) <= MAX_COMPARED_SYSTEMS:
        raise InputError(
            f"A comparison takes 2 to {MAX_COMPARED_SYSTEMS} systems; got {len(study.systems)}."
        )
    given = {"functional": functional, **{name: options.get(name) for name in _TUNING_OPTIONS}}
    tuning = [name for name, value in given.items() if not _is_default(name, value)]
    measure = _read_measure(measure, tuning, study)
    names = [own.source.name for own in study.systems]

    def size_of(systems: list[System]) -> int:
        return len(study.events.counted(study.rows_for(systems), study.repeats)[0])

    together, tests = _joint(study, study.systems, measure), []
    for a, b in itertools.combinations(range(len(names)), 2):
        pair = [study.systems[a], study.systems[b]]
        size = size_of(pair)
        test = (
            together.difference(a, b)
            if size == size_of(study.systems)
            else _joint(study, pair, measure).difference(0, 1)
        )
        tests.append((names[a], names[b], size, *test))
    for system, value in zip(study.systems, together.values if measure == "auc" else ()):
        if note := warning_signs.direction_note(
            system.source.name, Summary(value, chance=0.5), system.source.lower
        ):
            warn(note)
    for system in study.systems:
        if lost := study.dropped([system]):
            losses = ", ".join(
                f"{count} of {'no class' if label is None else label}"
                for label, count in lost.items()
            )
            warn(f"{system.source.name}: rows dropped for missing values: {losses}.")
    result = Comparison(
        study.goal.functional.name if measure == "held-out" else measure,
        dict(zip(names, together.values.tolist())),
        size_of(study.systems),
        tuple(PairTest(*test, p) for test, p in zip(tests, holm([test[-1] for test in tests]))),
        *together.overall(),
    )
    if (path := options.get("summary")) is not None:
        result.to_csv(path)
    return result


def _is_default(name: str, value: Any) -> bool:
    defaults = {"family": "auto", "reject": False, "system_labels": {}}
    return value is None or (name in defaults and value == defaults[name])


def _read_measure(measure: str | None, tuning: list[str], study: Study) -> str:
    suited = {own.source.name: measure_for(study.events, own) for own in study.systems}
    first = next(iter(suited.values()))
    if measure is None:
        return first if first and not tuning and len(set(suited.values())) == 1 else "held-out"
    measure = one_of("`measure=`", measure, MEASURES)
    if measure != "held-out" and tuning:
        raise InputError(f"`{tuning[0]}=` applies to the measure held-out, not to {measure}.")
    if measure != "held-out" and (
        unfit := [name for name, own in suited.items() if own != measure]
    ):
        raise InputError(f"The measure {measure} does not fit {listing(unfit)}. Use held-out.")
    return measure


def _joint(study: Study, systems: list[System], measure: str) -> JointEstimates:
    team = study.team(systems)
    events = team.events
    if measure != "held-out":
        areas = run_each(lambda part: area_of(events, part.system), team.parts)
        parts = np.array(
            [own.influence if own.fewest > 1 else own.influence * np.nan for own in areas]
        )
        return JointEstimates(
            np.array([own.value for own in areas]), parts, events.degrees_of_freedom
        )
    splits, singles = Splits.of(events, study.folds, study.seed), study.singles(systems, team)
    if not splits.count:
        raise InputError(f"Held-out values need folds: {splits.shortfall or '`folds=` is 0.'}")
    tasks = list(itertools.product(singles, range(splits.count)))
    fits = run_each(
        lambda task: Fit.without(splits.held(task[1]), task[0], study.goal), tasks, "Tuning"
    )
    for system, first in zip(systems, range(0, len(fits), splits.count)):
        if (
            not all(Objective.has_value(fit.merit) for fit in fits[first : first + splits.count])
            and study.goal.limits
        ):
            raise InfeasibleError(
                f"{system.source.name!r} does not meet the limits in every fold, so its value "
                "cannot be compared. Ease the limits, or leave it out with `system=`."
            )
    decided = [
        pooled(fits[first : first + splits.count], splits)
        for first in range(0, len(fits), splits.count)
    ]
    return jointly(events, decided, Objective(study.goal, events).measure, study.seed)
