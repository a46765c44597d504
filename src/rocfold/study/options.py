"""The one table of the options of `evaluate`, `fuse` and `compare`.

The command's flags, the refusals on Dask and in a comparison, and the record of a call all follow
from it. A new option is a row here and a field of the same name in `study.settings`.
"""

import enum
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict

import numpy as np

from rocfold.core.aliases import (
    ColumnLike,
    ColumnNames,
    ConditionsLike,
    LabelsLike,
    LimitsLike,
    MatrixLike,
    PathLike,
    PriorsLike,
    SeedLike,
    SystemsLike,
)
from rocfold.core.arguments import read_seed
from rocfold.core.labels import Label
from rocfold.core.priors import read_prevalence, read_priors
from rocfold.families.registry import AUTO, FAMILIES, read_family_type
from rocfold.functionals.registry import FUNCTIONALS
from rocfold.goals.reading import read_effort
from rocfold.goals.reading_prices import read_budget, read_price_list
from rocfold.manifold.functionals import ROC_FUNCTIONALS, RocFunctional
from rocfold.study import parsers
from rocfold.study.named_columns import read_by, read_looks


class Topic(enum.Enum):
    """What an option is about. The value is its panel in the command's help."""

    TABLE = "Reading the table"
    GOAL = "What best means"
    USE = "Conditions, looks and prices"
    CHECK = "Held-out check"
    OUTPUT = "Output"


class Spelling(enum.Enum):
    """How an option's value is written on a command line."""

    SWITCH = enum.auto()
    TEXT = enum.auto()
    WHOLE_NUMBER = enum.auto()
    NUMBER = enum.auto()
    PATH = enum.auto()
    # A,B,C
    COMMA_LIST = enum.auto()
    # A=0.9,B=0.1
    SHARES = enum.auto()
    # The flag once for each item.
    REPEATED = enum.auto()
    # The flag once for each NAME=VALUE.
    REPEATED_VALUES = enum.auto()
    # The flag once for each NAME=A,B.
    REPEATED_LISTS = enum.auto()


def _as_given(value: object) -> object:
    return value


@dataclass(frozen=True)
class Option:
    """One row of the table."""

    topic: Topic
    spelling: Spelling
    # What the help shows in place of the value, and beside it.
    metavar: str
    help: str
    # Checks a value and gives it its type, as far as that is possible without the data.
    read: Callable[[Any], object] = _as_given
    default: object = None
    # The flag, where it is not the keyword with hyphens.
    flag: str | None = None
    # Whether it runs on Dask, and whether a comparison takes it.
    on_dask: bool = False
    in_compare: bool = True
    # Whether `recommend` alone takes it.
    only_in_recommend: bool = False
    # Whether giving it makes a comparison one of tuned policies, and not of areas.
    tunes: bool = False
    # Whether it changes which policies there are. So do all the options that read the table.
    shapes_family: bool = False
    # Whether it may be one value per event, which must never reach a report.
    holds_data: bool = False
    # What it writes, if it names an output file.
    writes: str | None = None

    def is_given(self, value: object) -> bool:
        """Return whether a value asks for anything that leaving the option out would not."""
        if isinstance(value, np.generic):
            value = value.item()
        is_default = type(value) is type(self.default) and value == self.default
        return not (value is None or value is False or is_default)


class Options(TypedDict, total=False):
    """The keywords that `evaluate` and `fuse` share. `evaluate` documents them."""

    on: Annotated[
        str | Iterable[str] | None,
        Option(
            Topic.TABLE,
            Spelling.REPEATED,
            "COLUMN",
            "The key that joins the files; repeatable. row joins them in the order of their rows.",
            read=parsers.names,
        ),
    ]
    sheet: Annotated[
        str | None,
        Option(
            Topic.TABLE,
            Spelling.TEXT,
            "NAME",
            "The sheet of a workbook, or A,B for a sheet per class.",
            read=parsers.text,
        ),
    ]
    columns: Annotated[
        ColumnNames | None,
        Option(
            Topic.TABLE,
            Spelling.REPEATED,
            "A,B,C",
            "The names of the columns, if there is no header. For each file, FILE=A,B,C.",
            read=parsers.column_names,
        ),
    ]
    long: Annotated[
        str | Iterable[str] | None,
        Option(
            Topic.TABLE,
            Spelling.REPEATED,
            "COLUMN",
            "The column that names each row's system, or none; repeatable.",
            read=parsers.names,
        ),
    ]
    encoding: Annotated[
        str | None,
        Option(
            Topic.TABLE,
            Spelling.TEXT,
            "NAME",
            "For text that is not UTF-8, such as cp1252.",
            on_dask=True,
        ),
    ]
    system: Annotated[
        str | Iterable[object] | None,
        Option(
            Topic.TABLE,
            Spelling.REPEATED,
            "NAME",
            "A system to use; repeatable. A column, a prefix, or NAME=class:column,class:column.",
            read=parsers.items,
            on_dask=True,
        ),
    ]
    positive: Annotated[
        object,
        Option(
            Topic.TABLE,
            Spelling.TEXT,
            "LABEL",
            "The class that high scores point to. Of more than two, it is set against the rest.",
            on_dask=True,
        ),
    ]
    classes: Annotated[
        Mapping[Any, Label | LabelsLike] | str | Iterable[str] | None,
        Option(
            Topic.TABLE,
            Spelling.REPEATED_LISTS,
            "NAME=A,B",
            "Make one class of these labels, or rename one; repeatable.",
            read=parsers.classes,
            default={},
            flag="--class",
            on_dask=True,
        ),
    ]
    order: Annotated[
        LabelsLike | None,
        Option(
            Topic.TABLE,
            Spelling.COMMA_LIST,
            "A,B,C",
            "Ordered classes, from low score to high.",
            read=parsers.order,
            on_dask=True,
        ),
    ]
    labels: Annotated[
        LabelsLike | None,
        Option(
            Topic.TABLE,
            Spelling.COMMA_LIST,
            "A,B,C",
            "Every class, if some have no events.",
            read=parsers.labels,
            on_dask=True,
        ),
    ]
    system_labels: Annotated[
        Mapping[Any, LabelsLike] | None,
        Option(
            Topic.TABLE,
            Spelling.REPEATED_LISTS,
            "NAME=A,B",
            "This system's own labels; repeatable.",
            read=parsers.system_labels,
            default={},
            tunes=True,
        ),
    ]
    lower: Annotated[
        bool | str | Iterable[str] | None,
        Option(
            Topic.TABLE,
            Spelling.REPEATED,
            "NAME",
            "This system's scores run the other way; repeatable.",
            read=parsers.all_or_some,
            on_dask=True,
        ),
    ]
    weights: Annotated[
        ColumnLike | None,
        Option(
            Topic.TABLE,
            Spelling.TEXT,
            "COLUMN",
            "Each event's weight.",
            on_dask=True,
            holds_data=True,
        ),
    ]
    repeats: Annotated[
        bool,
        Option(
            Topic.TABLE,
            Spelling.SWITCH,
            "",
            "The weights are counts of events.",
            read=bool,
            default=False,
        ),
    ]
    group: Annotated[
        ColumnLike | None,
        Option(
            Topic.TABLE,
            Spelling.TEXT,
            "COLUMN",
            "Events of one subject or scene go together.",
            on_dask=True,
            holds_data=True,
        ),
    ]
    drop_missing: Annotated[
        bool,
        Option(
            Topic.TABLE,
            Spelling.SWITCH,
            "",
            "Leave out rows with a missing value.",
            read=bool,
            default=False,
            on_dask=True,
        ),
    ]
    missing_value: Annotated[
        Label | None,
        Option(
            Topic.TABLE,
            Spelling.TEXT,
            "X",
            "Leave out rows that hold this marker.",
            read=parsers.label,
            on_dask=True,
        ),
    ]
    costs: Annotated[
        MatrixLike | PathLike | None,
        Option(
            Topic.GOAL,
            Spelling.PATH,
            "FILE",
            "A cost matrix: truth down, decisions across.",
            read=parsers.costs,
            on_dask=True,
            tunes=True,
        ),
    ]
    priors: Annotated[
        PriorsLike | None,
        Option(
            Topic.GOAL,
            Spelling.SHARES,
            "A=0.9,B=0.1",
            "Each class's share in use, or equal.",
            read=read_priors,
            on_dask=True,
            tunes=True,
        ),
    ]
    prevalence: Annotated[
        float | None,
        Option(
            Topic.GOAL,
            Spelling.NUMBER,
            "0.05",
            "The positive class's share in use: the priors of two classes.",
            read=read_prevalence,
            on_dask=True,
            tunes=True,
        ),
    ]
    family: Annotated[
        str,
        Option(
            Topic.GOAL,
            Spelling.TEXT,
            "KIND",
            f"{', '.join(FAMILIES)} or auto.",
            read=read_family_type,
            default=AUTO,
            on_dask=True,
            tunes=True,
            shapes_family=True,
        ),
    ]
    limits: Annotated[
        LimitsLike | None,
        Option(
            Topic.GOAL,
            Spelling.REPEATED_VALUES,
            "NAME=WORST",
            "The worst value allowed, of a functional (fpr=0.01) or a rate (friend:hostile=0.01); "
            "repeatable.",
            flag="--limit",
            on_dask=True,
            tunes=True,
        ),
    ]
    guarantee: Annotated[
        float | None,
        Option(
            Topic.GOAL,
            Spelling.NUMBER,
            "0.95",
            "The confidence that the limits hold on new events.",
            read=parsers.guarantee,
            in_compare=False,
        ),
    ]
    reject: Annotated[
        bool,
        Option(
            Topic.GOAL,
            Spelling.SWITCH,
            "",
            "Allow a decision to declare no class.",
            default=False,
            on_dask=True,
            tunes=True,
            shapes_family=True,
        ),
    ]
    confusers: Annotated[
        Label | LabelsLike | None,
        Option(
            Topic.GOAL,
            Spelling.REPEATED,
            "CLASS",
            "A class whose right decision is reject; repeatable.",
            flag="--confuser",
            on_dask=True,
            shapes_family=True,
        ),
    ]
    renormalise: Annotated[
        str,
        Option(
            Topic.GOAL,
            Spelling.TEXT,
            "WHEN",
            "With confusers, make the other scores add up to 1 again: auto, always or never.",
            read=parsers.renormalise,
            default="auto",
            shapes_family=True,
        ),
    ]
    effort: Annotated[
        float | None,
        Option(
            Topic.GOAL,
            Spelling.NUMBER,
            "WORK",
            "The most work for each proof, such as 1e9.",
            read=read_effort,
            tunes=True,
        ),
    ]
    rank_by: Annotated[
        str | RocFunctional | None,
        Option(
            Topic.GOAL,
            Spelling.TEXT,
            "NAME",
            f"Rank by {', '.join(ROC_FUNCTIONALS)} or partial-auc=0.1.",
            read=parsers.rank_by,
            in_compare=False,
        ),
    ]
    by: Annotated[
        ConditionsLike | None,
        Option(
            Topic.USE,
            Spelling.REPEATED,
            "COLUMN",
            "Report each condition of this column; repeatable. range=5,10 cuts numbers into bands.",
            read=read_by,
            in_compare=False,
            holds_data=True,
        ),
    ]
    limits_in_each: Annotated[
        bool,
        Option(
            Topic.USE,
            Spelling.SWITCH,
            "",
            "The limits must hold in every condition.",
            read=bool,
            default=False,
            in_compare=False,
        ),
    ]
    looks: Annotated[
        ColumnLike | None,
        Option(
            Topic.USE,
            Spelling.TEXT,
            "COLUMN",
            "Rows that agree in this column are looks at one object, and get one decision.",
            read=read_looks,
            in_compare=False,
            holds_data=True,
        ),
    ]
    prices: Annotated[
        Mapping[Any, float] | str | Iterable[str] | None,
        Option(
            Topic.USE,
            Spelling.REPEATED_VALUES,
            "NAME=X",
            "The price of asking a system; repeatable. Without a budget it adds to the costs.",
            read=read_price_list,
            flag="--price",
            in_compare=False,
            only_in_recommend=True,
        ),
    ]
    budget: Annotated[
        float | None,
        Option(
            Topic.USE,
            Spelling.NUMBER,
            "X",
            "The most that the mean price per event may be.",
            read=read_budget,
            in_compare=False,
            only_in_recommend=True,
        ),
    ]
    folds: Annotated[
        int | None,
        Option(
            Topic.CHECK,
            Spelling.WHOLE_NUMBER,
            "K",
            "Stratified folds: 5, or 0 for none.",
            read=parsers.folds,
            on_dask=True,
            tunes=True,
        ),
    ]
    test: Annotated[
        SystemsLike | None,
        Option(
            Topic.CHECK,
            Spelling.REPEATED,
            "FILE",
            "Events to test on, in place of folds.",
            on_dask=True,
            in_compare=False,
            holds_data=True,
        ),
    ]
    rng: Annotated[
        SeedLike,
        Option(
            Topic.CHECK,
            Spelling.WHOLE_NUMBER,
            "N",
            "The seed that deals the folds.",
            read=read_seed,
            default=0,
            flag="--seed",
            on_dask=True,
        ),
    ]
    save: Annotated[
        PathLike | None,
        Option(
            Topic.OUTPUT,
            Spelling.PATH,
            "POLICY.json",
            "Save the best policy.",
            on_dask=True,
            in_compare=False,
            writes="policy",
        ),
    ]
    mixture: Annotated[
        bool,
        Option(
            Topic.OUTPUT,
            Spelling.SWITCH,
            "",
            "Under limits, save the best random mixture.",
            read=bool,
            default=False,
            in_compare=False,
        ),
    ]
    manifold: Annotated[
        PathLike | None,
        Option(
            Topic.OUTPUT,
            Spelling.PATH,
            "FILE.csv",
            "Save the trade-offs among all errors.",
            in_compare=False,
            writes="manifolds",
        ),
    ]
    report: Annotated[
        PathLike | None,
        Option(
            Topic.OUTPUT,
            Spelling.PATH,
            "FILE.html",
            "Write a page that explains the result.",
            in_compare=False,
            writes="report",
        ),
    ]
    summary: Annotated[
        PathLike | None,
        Option(
            Topic.OUTPUT,
            Spelling.PATH,
            "FILE.csv",
            "Save the summary as a table.",
            on_dask=True,
            writes="summary",
        ),
    ]


OPTIONS: dict[str, Option] = {
    name: annotation.__metadata__[0] for name, annotation in Options.__annotations__.items()
}

# The calls' own arguments, which each call reads itself. They are flags like the rest.
ARGUMENTS = {
    "truth": Option(
        Topic.TABLE, Spelling.TEXT, "COLUMN", "The column of true classes.", default="truth"
    ),
    "scheduler": Option(
        Topic.TABLE,
        Spelling.TEXT,
        "ADDRESS",
        "The Dask cluster for Parquet: an address, local, or none to read it into memory.",
    ),
    "functional": Option(
        Topic.GOAL, Spelling.TEXT, "NAME", f"{', '.join(FUNCTIONALS)}. The first is the default."
    ),
    "rules": Option(
        Topic.GOAL, Spelling.COMMA_LIST, "AND,OR", "The fusion rules to search, or all."
    ),
    "measure": Option(Topic.GOAL, Spelling.TEXT, "NAME", "auc, vus, hand-till or held-out."),
}


def option_named(keyword: str) -> Option | None:
    """Return the row of an option or of a call's own argument, if there is one."""
    return OPTIONS.get(keyword) or ARGUMENTS.get(keyword)


def flag_of(keyword: str) -> str:
    """Return the command's flag for any Python keyword."""
    option = option_named(keyword)
    if option is not None and option.flag is not None:
        return option.flag
    return "--" + keyword.replace("_", "-")


def given_options(options: Mapping[str, object], caller: str) -> dict[str, object]:
    """Return the options that ask for something. An unknown keyword is a `TypeError`."""
    unknown = [name for name in options if name not in OPTIONS]
    if unknown:
        raise TypeError(f"{caller}() got an unexpected keyword argument {unknown[0]!r}")
    return {name: value for name, value in options.items() if OPTIONS[name].is_given(value)}
