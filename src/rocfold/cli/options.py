"""The command's flags, which follow from the table of options, and their values as keywords."""

import inspect
from collections.abc import Callable, Container, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from rocfold.core.errors import InputError
from rocfold.inputs.files.parquet_folders import files_in
from rocfold.study.options import ARGUMENTS, OPTIONS, Option, Spelling, Topic, flag_of

ScoreFiles = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE",
        help="A table with one row per event, a folder of Parquet files, or - for standard input. "
        "Several files are joined with --on; without it, each is one class's, as CLASS=FILE.",
    ),
]
PolicyFile = Annotated[Path, typer.Argument(metavar="POLICY", help="A file that --save wrote.")]
Draws = Annotated[
    int | None, typer.Option("--seed", metavar="N", help="For a random mixture; by default 0.")
]
Json = Annotated[
    bool,
    typer.Option(
        "--json",
        metavar=" ",
        help="Print JSON in place of the summary.",
        rich_help_panel=Topic.OUTPUT.value,
    ),
]
Details = Annotated[
    bool,
    typer.Option(
        "--details",
        help="Also print every candidate, the policy and its confusion.",
        rich_help_panel=Topic.OUTPUT.value,
    ),
]
Verbatim = Annotated[
    bool,
    typer.Option("--verbatim", help="Do not guard text that looks like a spreadsheet formula."),
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="OUT", help="Write here, not to stdout.")
]

Command = Callable[..., None]

# The type that Typer parses for each spelling.
_TYPES: dict[Spelling, object] = {
    Spelling.SWITCH: bool,
    Spelling.TEXT: str | None,
    Spelling.WHOLE_NUMBER: int | None,
    Spelling.NUMBER: float | None,
    Spelling.PATH: Path | None,
    Spelling.COMMA_LIST: str | None,
    Spelling.SHARES: str | None,
    Spelling.REPEATED: list[str] | None,
    Spelling.REPEATED_VALUES: list[str] | None,
    Spelling.REPEATED_LISTS: list[str] | None,
}


def with_flags_for(*keywords: str, hidden: Container[str] = ()) -> Callable[[Command], Command]:
    """Return a decorator that gives a command the flags of these rows of the table.

    The command receives their values in its `**flags`; `as_keywords` makes them a call's. The
    help leaves out those that are `hidden`, which are only there to be refused with a reason.
    """

    def extend(command: Command) -> Command:
        *declared, _ = inspect.signature(command).parameters.values()
        arguments = [parameter for parameter in declared if parameter.default is parameter.empty]
        from_table = [_parameter(keyword, keyword in hidden) for keyword in keywords]
        # The help lists flags in this order, and the command's own come before its output files.
        is_output = [_row(keyword).topic is Topic.OUTPUT for keyword in keywords]
        before = [flag for flag, writes in zip(from_table, is_output) if not writes]
        after = [flag for flag, writes in zip(from_table, is_output) if writes]
        parameters = [*arguments, *before, *declared[len(arguments) :], *after]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return extend


def _row(keyword: str) -> Option:
    return (OPTIONS | ARGUMENTS)[keyword]


def _parameter(keyword: str, is_hidden: bool) -> inspect.Parameter:
    option = _row(keyword)
    flag = typer.Option(
        flag_of(keyword),
        metavar=option.metavar or " ",
        help=option.help,
        rich_help_panel=option.topic.value,
        hidden=is_hidden,
    )
    return inspect.Parameter(
        keyword,
        inspect.Parameter.POSITIONAL_OR_KEYWORD,
        default=None if option.spelling is Spelling.REPEATED_LISTS else option.default,
        annotation=Annotated[_TYPES[option.spelling], flag],
    )


def as_keywords(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Return the flags' values as Python's functions take them."""
    keywords = dict(flags)
    for keyword, value in flags.items():
        spelling = _row(keyword).spelling
        if value is None:
            continue
        if spelling is Spelling.COMMA_LIST:
            keywords[keyword] = _comma_list(value)
        elif spelling is Spelling.SHARES:
            keywords[keyword] = _shares(keyword, value)
        elif spelling is Spelling.REPEATED_LISTS:
            pairs = [text.partition("=") for text in value]
            keywords[keyword] = {name.strip(): _comma_list(items) for name, _, items in pairs}
            if len(keywords[keyword]) < len(pairs):
                raise InputError(f"`{keyword}=` has one name twice. Give each once, as NAME=a,b.")
    return keywords


def _comma_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _shares(keyword: str, text: str) -> str | dict[str, str]:
    if text.strip().lower() == "equal":
        return text
    pairs = [item.rpartition("=") for item in text.split(",")]
    shares = {label.strip(): share.strip() for label, _, share in pairs}
    if "" in shares or len(shares) < len(pairs):
        raise InputError(
            f"`{keyword}=` must be equal, or name each class once, as a=0.9,b=0.1; got {text!r}."
        )
    return shares


def needs_dask(files: list[str], scheduler: str | None) -> bool:
    """Return whether the files are read on Dask: a folder is, unless the scheduler is none."""
    if scheduler is not None and len(files) > 1 and scheduler != "none":
        raise InputError("`scheduler=` takes one folder of Parquet files, or one such file.")
    is_folder = len(files) == 1 and Path(files[0]).is_dir()
    if is_folder:
        # A folder without Parquet files is refused before a cluster is started for it.
        files_in(Path(files[0]))
    return is_folder if scheduler is None else scheduler != "none"
