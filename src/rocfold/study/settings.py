"""A call's options, read once into a few frozen, typed values. Each field is an option's name."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from rocfold.core.aliases import ColumnLike, LimitsLike, PathLike, SystemsLike
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.core.priors import Priors
from rocfold.families.registry import FamilyType
from rocfold.inputs.files.file_options import FileOptions
from rocfold.inputs.matrices import CostMatrix
from rocfold.manifold.functionals import RocFunctional
from rocfold.study.named_columns import Named
from rocfold.study.options import OPTIONS, given_options

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Group = TypeVar("Group", bound="DataclassInstance")


@dataclass(frozen=True, eq=False)
class EventOptions:
    """How the truth is read. `weights` and `group` are columns, or the names of columns."""

    labels: tuple[Label, ...] | None
    classes: dict[Label, tuple[Label, ...]]
    positive: object
    order: tuple[Label, ...] | None
    reject: bool
    confusers: object
    weights: ColumnLike | None
    repeats: bool
    group: ColumnLike | None
    drop_missing: bool
    missing_value: Label | None
    by: tuple[Named, ...]
    looks: Named | None

    @property
    def circumstance_names(self) -> list[str]:
        """The names of the columns of the conditions, and of the looks' objects."""
        names = [named.as_condition.name for named in self.by]
        return names if self.looks is None else [*names, self.looks.text]

    @property
    def column_names(self) -> list[str]:
        """The names of all the columns that describe the events, besides the truth."""
        names = [role for role in (self.weights, self.group) if isinstance(role, str)]
        return [*names, *self.circumstance_names]

    @property
    def has_circumstances_by_value(self) -> bool:
        """Whether a column of `by=` or `looks=` was given itself, and not by its name."""
        return any(named and named.cells is not None for named in (*self.by, self.looks))

    @property
    def drops_rows(self) -> bool:
        """Whether rows with a missing value are left out, which naming a marker also asks for."""
        return self.drop_missing or self.missing_value is not None


@dataclass(frozen=True, eq=False)
class SystemOptions:
    """Which systems are used, and how each is read."""

    system: list[object]
    system_labels: dict[str, tuple[Label, ...]]
    lower: bool | list[object]
    family: FamilyType
    renormalise: str


@dataclass(frozen=True, eq=False)
class GoalOptions:
    """What "best" means. The limits are read once the classes are known."""

    costs: CostMatrix | PathLike | None
    priors: Priors | None
    prevalence: float | None
    limits: LimitsLike | None
    guarantee: float | None
    effort: int | None
    rank_by: RocFunctional | None
    limits_in_each: bool
    prices: dict[str, float]
    budget: float | None


@dataclass(frozen=True, eq=False)
class HeldOutOptions:
    """How the answer is judged on events that it has not seen. `rng` is the seed."""

    folds: int
    test: SystemsLike | None
    rng: int


@dataclass(frozen=True)
class Outputs:
    """The files to write. `mixture` says which policy is saved."""

    save: PathLike | None
    mixture: bool
    manifold: PathLike | None
    report: PathLike | None
    summary: PathLike | None


@dataclass(frozen=True, eq=False)
class Settings:
    """All of a call's options. `given` holds, as the user wrote them, those that were given."""

    files: FileOptions
    events: EventOptions
    systems: SystemOptions
    goal: GoalOptions
    held_out: HeldOutOptions
    outputs: Outputs
    given: dict[str, object]


def read_settings(options: Mapping[str, object], caller: str) -> Settings:
    """Return the settings for a call's keywords. `caller` is the function's name, for errors."""
    given = given_options(options, caller)
    for name in given:
        if OPTIONS[name].only_in_recommend and caller != "recommend":
            raise InputError(f"`{name}=` applies to recommend, which alone can build a cascade.")
    if "priors" in given and "prevalence" in given:
        raise InputError("`prevalence=` states the priors of two classes. Leave out `priors=`.")
    held_out = read_group(HeldOutOptions, options)
    if held_out.test is not None:
        if "folds" in given and held_out.folds:
            raise InputError("`test=` takes the place of `folds=`. Give one of the two.")
        held_out = replace(held_out, folds=0)
    return Settings(
        files=read_group(FileOptions, options),
        events=read_group(EventOptions, options),
        systems=read_group(SystemOptions, options),
        goal=read_group(GoalOptions, options),
        held_out=held_out,
        outputs=read_group(Outputs, options),
        given=given,
    )


def read_group(group: type[Group], options: Mapping[str, object]) -> Group:
    """Return one group of settings, each field read from the option of its name."""
    values = {}
    for name in (member.name for member in dataclasses.fields(group)):
        option = OPTIONS[name]
        values[name] = option.read(options.get(name, option.default))
    return group(**values)
