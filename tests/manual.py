"""Run the examples on a page of the manual, and find where it shows something untrue.

A `python` block is run. A `pycon` block is a doctest that shares its names with those. In a
`console` block, each line that starts with `$ ` is a command, and its output follows.
"""

import doctest
import io
import re
import shlex
from collections.abc import Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from rocfold.cli.main import main
from samples import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# A line that stands for lines left out, and the ending of a line that is cut short.
GAP = "..."
CUT = "…"

BLOCK = re.compile(r"^```(python|pycon|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_BLANK_WITHIN_OUTPUT = re.compile(r"^(?=\n+(?!>>>)[^\n])", re.MULTILINE)
_STATUS_COMMAND = "echo $?"


@dataclass(frozen=True)
class Drift:
    """Shown output that is not the real one. `line` is where it starts, counted from 0."""

    source: str
    line: int
    shown: list[str]
    real: list[str]

    def __str__(self) -> str:
        heading = f"line {self.line + 1}: {self.source}"
        return "\n".join([heading, "--- shown", *self.shown, "--- real", *self.real])


class ExampleFailed(Exception):
    """An example ended in an error that the page does not show."""


def shows(shown: list[str], real: list[str]) -> bool:
    """Return whether these lines are the real ones, apart from their marked omissions."""
    pattern = "".join(map(_pattern_of, shown))
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in real)) is not None


def _pattern_of(line: str) -> str:
    if line == GAP:
        return r"(?:.*\n)*?"
    if line.endswith(CUT):
        return re.escape(line.removesuffix(CUT).rstrip()) + r".*\n"
    return re.escape(line) + r"\n"


def drifts_of(text: str) -> list[Drift]:
    """Run a page's examples in order, in a folder that holds only `examples`."""
    drifts = []
    names = {"__name__": "__main__"}
    with TemporaryDirectory() as folder, chdir(folder):
        Path("examples").symlink_to(EXAMPLES)
        for block in BLOCK.finditer(text):
            language, code = block.groups()
            line = text.count("\n", 0, block.start(2))
            if language == "python":
                exec(compile("\n" * line + code, "the page", "exec"), names)
            elif language == "pycon":
                drifts += _session_drifts(code, line, names)
            else:
                drifts += _console_drifts(code, line)
    return drifts


def _lines(output: str) -> list[str]:
    return [line.rstrip() for line in output.rstrip().splitlines()]


def _console_drifts(code: str, first_line: int) -> Iterator[Drift]:
    if not code.startswith("$ "):
        raise ExampleFailed(f"line {first_line + 1}: a console block must start with a command")
    steps = list(_STEP.finditer(code))
    commands = [step[1].replace("\\\n", " ") for step in steps]
    status = 0
    for step, command, following in zip(steps, commands, [*commands[1:], None]):
        if command == _STATUS_COMMAND:
            real = [str(status)]
        else:
            status, real = _run(command)
            if status != 0 and following != _STATUS_COMMAND:
                raise ExampleFailed("\n".join([f"{command} exits with {status}:", *real]))
        shown = _lines(step[2])
        # A command may be given without any of its output.
        if shown and not shows(shown, real):
            yield Drift(command, first_line + code.count("\n", 0, step.start(2)), shown, real)


def _run(command: str) -> tuple[int, list[str]]:
    """Return a command's exit status, and what a terminal would show of both its streams."""
    match shlex.split(command):
        case ["rocfold", *arguments]:
            terminal = io.StringIO()
            with redirect_stdout(terminal), redirect_stderr(terminal):
                status = main(arguments)
            # Only a machine's first job of each kind says that it is compiling.
            lines = _lines(terminal.getvalue())
            return status, [line for line in lines if not line.startswith("Compiling code")]
        case ["cat", path]:
            return 0, _lines(Path(path).read_text(encoding="utf-8"))
        case ["head", count, path]:
            lines = _lines(Path(path).read_text(encoding="utf-8"))
            return 0, lines[: int(count.removeprefix("-"))]
    raise ExampleFailed(f"`{command}` cannot be checked. Put it in an `sh` block.")


class _Session(doctest.DocTestRunner):
    """Runs a `pycon` block, and keeps its drifts in place of printing them."""

    def __init__(self, first_line: int) -> None:
        super().__init__(verbose=False, optionflags=doctest.ELLIPSIS)
        self.first_line = first_line
        self.drifts: list[Drift] = []

    def report_failure(self, out, test, example, got):
        line = self.first_line + example.lineno + example.source.count("\n")
        shown = _lines(example.want.replace(doctest.BLANKLINE_MARKER, ""))
        if not shows(shown, _lines(got)):
            self.drifts.append(Drift(example.source.strip(), line, shown, _lines(got)))

    def report_unexpected_exception(self, out, test, example, exc_info):
        raise ExampleFailed(example.source) from exc_info[1]


def _session_drifts(code: str, first_line: int, names: dict) -> list[Drift]:
    # The fence ends the output, so a page needs no marker for a blank line within it.
    code = _BLANK_WITHIN_OUTPUT.sub(doctest.BLANKLINE_MARKER, code)
    test = doctest.DocTestParser().get_doctest(code, {}, "the page", None, first_line)
    if not test.examples:
        raise ExampleFailed(f"line {first_line + 1}: a pycon block needs a `>>>` prompt")
    test.globs = names
    session = _Session(first_line)
    session.run(test, clear_globs=False)
    return session.drifts
