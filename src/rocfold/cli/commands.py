"""The commands by name, as Typer parses and calls them."""

import inspect
from importlib import metadata
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from rocfold.cli import analyses, detections, policies
from rocfold.cli.wildcards import expand_wildcards
from rocfold.functionals.registry import SYNONYMS

_ABOUT_GOALS = (
    f"--functional and --limit also take {', '.join(SYNONYMS)}, in any letter case."
    "\n\n"
    "Both take a rate, written truth:decision with + between several classes: "
    "--functional t72+bmp:t72+bmp --limit car:t72+bmp=0.01."
    "\n\n"
    "A review budget is a limit on a share of all events: --reject --limit any:reject=0.1."
)

_COMMANDS: dict[str, Any] = {
    "recommend": analyses.recommend_command,
    "evaluate": analyses.evaluate_command,
    "fuse": analyses.fuse_command,
    "compare": analyses.compare_command,
    "detections": detections.detections_command,
    "apply": policies.apply_command,
    "check": policies.check_command,
    "export": policies.export_command,
}


class _Command(TyperCommand):
    """What happens around every command, once its arguments are parsed."""

    def invoke(self, ctx: Any) -> object:
        if "files" in ctx.params:
            ctx.params["files"] = expand_wildcards(ctx.params["files"])
        # Typer would hide these two errors and exit with 1, which means that a limit is broken.
        try:
            return super().invoke(ctx)
        except EOFError as error:
            raise RuntimeError("Some data ended too soon.") from error
        except BrokenPipeError as error:
            raise ConnectionError(f"A connection was lost: {error.strerror}.") from error


app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"rocfold {metadata.version('rocfold')}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Where to operate a classifier, which errors to expect, and whether fusion helps."""


for name, function in _COMMANDS.items():
    takes_a_goal = "functional" in inspect.signature(function).parameters
    app.command(name, cls=_Command, epilog=_ABOUT_GOALS if takes_a_goal else None)(function)

# Calling `app` itself would build the parsers of all the commands anew each time.
run_command = typer.main.get_command(app)
