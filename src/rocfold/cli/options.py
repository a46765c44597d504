"""The options that the commands share, and their translation into keywords."""

from pathlib import Path
from typing import Annotated

import typer

from rocfold.core.errors import InputError
from rocfold.families.registry import FAMILIES
from rocfold.functionals.registry import FUNCTIONALS
from rocfold.inputs.files.parquet import files_in
from rocfold.manifold.functionals import ROC_FUNCTIONALS

_TABLE, _GOAL, _CHECK, _OUTPUT = "Reading the table", "What best means", "Held-out check", "Output"


def _option(flag: str, metavar: str | None, panel: str, text: str) -> object:
    return typer.Option(flag, metavar=metavar or " ", help=text, rich_help_panel=panel)


ScoreFiles = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE",
        help="A table with one row per event, a folder of Parquet files, or - for standard input. "
        "Several files are joined with --on; without it, each is one class's, as CLASS=FILE.",
    ),
]
PolicyFile = Annotated[Path, typer.Argument(metavar="POLICY", help="A file that --save wrote.")]

Truth = Annotated[str, _option("--truth", "COLUMN", _TABLE, "The column of true classes.")]
On = Annotated[
    list[str] | None, _option("--on", "COLUMN", _TABLE, "The key that joins the files; repeatable.")
]
Sheet = Annotated[str | None, _option("--sheet", "NAME", _TABLE, "The sheet of a workbook.")]
Encoding = Annotated[
    str | None, _option("--encoding", "NAME", _TABLE, "For text that is not UTF-8, such as cp1252.")
]
Scheduler = Annotated[
    str | None,
    _option(
        "--scheduler",
        "ADDRESS",
        _TABLE,
        "The Dask cluster for Parquet. A folder runs on a local one unless this is none.",
    ),
]
Systems = Annotated[
    list[str] | None,
    _option(
        "--system",
        "NAME",
        _TABLE,
        "A system to use; repeatable. A column, a prefix, or NAME=class:column,class:column.",
    ),
]
Positive = Annotated[
    str | None, _option("--positive", "LABEL", _TABLE, "The class that high scores point to.")
]
Order = Annotated[
    str | None, _option("--order", "A,B,C", _TABLE, "Ordered classes, from low score to high.")
]
Labels = Annotated[
    str | None, _option("--labels", "A,B,C", _TABLE, "Every class, if some have no events.")
]
SystemLabels = Annotated[
    list[str] | None,
    _option("--system-labels", "NAME=A,B", _TABLE, "This system's own labels; repeatable."),
]
Lower = Annotated[
    list[str] | None,
    _option("--lower", "NAME", _TABLE, "This system's scores run the other way; repeatable."),
]
Weights = Annotated[str | None, _option("--weights", "COLUMN", _TABLE, "Each event's weight.")]
Repeats = Annotated[bool, _option("--repeats", None, _TABLE, "The weights are counts of events.")]
Group = Annotated[
    str | None, _option("--group", "COLUMN", _TABLE, "Events of one subject or scene go together.")
]
DropMissing = Annotated[
    bool, _option("--drop-missing", None, _TABLE, "Leave out rows with a missing value.")
]
MissingValue = Annotated[
    str | None, _option("--missing-value", "X", _TABLE, "Leave out rows that hold this marker.")
]

FunctionalName = Annotated[
    str | None,
    _option("--functional", "NAME", _GOAL, f"{', '.join(FUNCTIONALS)}. The first is the default."),
]
Costs = Annotated[
    Path | None, _option("--costs", "FILE", _GOAL, "A cost matrix: truth down, decisions across.")
]
Priors = Annotated[
    str | None, _option("--priors", "A=0.9,B=0.1", _GOAL, "Each class's share in use, or equal.")
]
FamilyKind = Annotated[str, _option("--family", "KIND", _GOAL, f"{', '.join(FAMILIES)} or auto.")]
Limits = Annotated[
    list[str] | None,
    _option(
        "--limit",
        "NAME=WORST",
        _GOAL,
        "The worst value allowed, of a functional (fpr=0.01) or a rate (friend:hostile=0.01); "
        "repeatable.",
    ),
]
Guarantee = Annotated[
    float | None,
    _option("--guarantee", "0.95", _GOAL, "The confidence that the limits hold on new events."),
]
Mixture = Annotated[
    bool, _option("--mixture", None, _OUTPUT, "Under limits, save the best random mixture.")
]
Reject = Annotated[bool, _option("--reject", None, _GOAL, "Allow a decision to declare no class.")]
Confusers = Annotated[
    list[str] | None,
    _option("--confuser", "CLASS", _GOAL, "A class whose right decision is reject; repeatable."),
]
Effort = Annotated[
    float | None, _option("--effort", "WORK", _GOAL, "The most work for each proof, such as 1e9.")
]
RankBy = Annotated[
    str | None,
    _option(
        "--rank-by", "NAME", _GOAL, f"Rank by {', '.join(ROC_FUNCTIONALS)} or partial-auc=0.1."
    ),
]
MeasureName = Annotated[
    str | None, _option("--measure", "NAME", _GOAL, "auc, vus, hand-till or held-out.")
]
Rules = Annotated[
    str | None, _option("--rules", "AND,OR", _GOAL, "The fusion rules to search, or all.")
]

Folds = Annotated[
    int | None, _option("--folds", "K", _CHECK, "Stratified folds: 5, or 0 for none.")
]
TestFile = Annotated[
    list[str] | None, _option("--test", "FILE", _CHECK, "Events to test on, in place of folds.")
]
Seed = Annotated[int, _option("--seed", "N", _CHECK, "The seed that deals the folds.")]

Draws = Annotated[
    int | None, typer.Option("--seed", metavar="N", help="For a random mixture; by default 0.")
]

Json = Annotated[bool, _option("--json", None, _OUTPUT, "Print JSON in place of the summary.")]
Save = Annotated[Path | None, _option("--save", "POLICY.json", _OUTPUT, "Save the best policy.")]
ManifoldFile = Annotated[
    Path | None, _option("--manifold", "FILE.csv", _OUTPUT, "Save the trade-offs among all errors.")
]
Report = Annotated[
    Path | None, _option("--report", "FILE.html", _OUTPUT, "Write a page that explains the result.")
]
Summary = Annotated[
    Path | None, _option("--summary", "FILE.csv", _OUTPUT, "Save the summary as a table.")
]
Verbatim = Annotated[
    bool,
    typer.Option("--verbatim", help="Do not guard text that looks like a spreadsheet formula."),
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="OUT", help="Write here, not to stdout.")
]


def split_list(text: str | None) -> list[str] | None:
    return None if text is None else [item.strip() for item in text.split(",")]


def parse_system_labels(texts: list[str] | None) -> dict[str, list[str] | None]:
    pairs = [text.partition("=") for text in texts or []]
    return {name.strip(): split_list(labels) for name, _, labels in pairs}


def parse_priors(text: str | None) -> str | dict[str, str] | None:
    if text is None or text.strip().lower() == "equal":
        return text
    pairs = [item.rpartition("=") for item in text.split(",")]
    priors = {label.strip(): share.strip() for label, _, share in pairs}
    if "" in priors or len(priors) < len(pairs):
        raise InputError(
            f"`priors=` must be equal, or name each class once, as a=0.9,b=0.1; got {text!r}."
        )
    return priors


def needs_dask(files: list[str], scheduler: str | None) -> bool:
    if scheduler is not None and len(files) > 1 and scheduler != "none":
        raise InputError("`scheduler=` takes one folder of Parquet files, or one such file.")
    is_folder = len(files) == 1 and Path(files[0]).is_dir()
    if is_folder:
        files_in(Path(files[0]))
    return is_folder if scheduler is None else scheduler != "none"
