"""The parts of a page. `assets/blocks.html` has a macro for each, under the name of its class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocfold.core.confusion import Confusion
from rocfold.core.outline import Outline
from rocfold.report.explorer.data import Explorer
from rocfold.report.layout.interval_chart import IntervalChart
from rocfold.report.text_table import TextTable


@dataclass(frozen=True)
class KeyFigure:
    """One of the few large figures that are the answer. A `worry` is one that is bad news."""

    title: str
    value: str
    detail: str
    worry: bool = False


@dataclass(frozen=True)
class Note:
    """Small print, which says how to read what is beside it."""

    text: str


@dataclass(frozen=True)
class Heading:
    """The title of a part of a section."""

    text: str


@dataclass(frozen=True)
class Code:
    """Text to be copied. `key` is its id on the page."""

    key: str
    text: str


@dataclass(frozen=True)
class Picture:
    """An inline drawing, and what a screen reader says of it."""

    svg: str
    description: str
    title: str = ""
    caption: str = ""


@dataclass(frozen=True)
class HeatMap:
    """A confusion, in which each cell is shaded by its share of its row."""

    title: str
    confusion: Confusion


@dataclass(frozen=True)
class Steps:
    """A policy, in words and tables."""

    outline: Outline


@dataclass(frozen=True)
class Abreast:
    """Blocks that stand side by side where there is room."""

    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Folded:
    """Blocks that are shown only when the reader asks for them."""

    summary: str
    blocks: Sequence["Block"]


# Plain text is a paragraph.
Block = (
    str
    | Note
    | Heading
    | Code
    | TextTable
    | Picture
    | HeatMap
    | IntervalChart
    | Steps
    | Abreast
    | Folded
    | Explorer
)


@dataclass(frozen=True)
class Section:
    """One piece of the evidence. `key` is its id on the page. One without blocks is left out."""

    key: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True, kw_only=True)
class Page:
    """A whole report: the answer, and then the evidence in `sections`."""

    headline: str
    # What was read and what was asked, in a line or two.
    setting: Sequence[str]
    key_figures: Sequence[KeyFigure]
    # The answer in sentences, by the question that they answer.
    answers: Mapping[str, Sequence[str]]
    warnings: Sequence[str]
    policy: Outline
    # The text that `--save` writes, or None if the policy is only the nearest miss.
    policy_file: str | None
    # A command that deploys it.
    deploying: str
    sections: Sequence[Section]
