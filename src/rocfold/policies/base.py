"""What every policy is: a rule from systems' outputs to a decision."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self, TypeVar

import numpy as np

from rocfold.core.arrays import Cells, Floats, Ints, Mask
from rocfold.core.conditions import ConditionColumn
from rocfold.core.labels import Label, is_number
from rocfold.core.outline import Outline
from rocfold.core.systems import Source, System
from rocfold.policies import standalone
from rocfold.policies.dial import Dial, Mistake
from rocfold.storage.json_fields import Document, Fields

# The version of the policy files that are written. `policy_files.kinds` holds the migrations.
FORMAT = 1

# Each system's checked outputs for the same events, by the system's name.
Values = Mapping[str, Cells]
# Loads a policy of any kind from its saved form.
LoadPolicy = Callable[[Fields], "BarePolicy"]
# Turns a child into the `Policy` that users hold.
Publish = Callable[["BarePolicy"], object]
AnyPolicy = TypeVar("AnyPolicy", bound="SavedPolicy")


@dataclass(frozen=True, eq=False)
class Predictions:
    """Each event's index in a policy's decisions, or −1 if it lacked the scores for one."""

    codes: Ints
    # Whether the data was one bare event, whose decision is returned bare too.
    is_one_event: bool = False
    # Which events asked each system, if that differs between events.
    asked: Mapping[str, Mask] | None = None


@dataclass(frozen=True)
class Exported:
    """A function that an exported policy needs, and the table and key under which it is found."""

    table: str
    key: str
    function: Callable[..., object]


@dataclass(frozen=True, eq=False, repr=False)
class SavedPolicy(ABC):
    """Whatever a policy file can hold. Users hold it inside a `Policy`.

    Two policies are equal if their saved forms are.
    """

    decisions: tuple[Label, ...]

    # The name of its kind in a saved file.
    kind: ClassVar[str]

    @property
    def children(self) -> tuple["BarePolicy", ...]:
        """The policies that it is built from."""
        return ()

    @abstractmethod
    def __str__(self) -> str:
        """Return the policy in words."""

    def outline(self) -> Outline:
        """Return its steps for a page, on which a rule of many cells is a table."""
        return [str(self)]

    @abstractmethod
    def parameters(self) -> Document:
        """Return the fields of its saved form, besides its kind and decisions."""

    @classmethod
    @abstractmethod
    def load(cls, fields: Fields, load_child: LoadPolicy) -> Self:
        """Return the policy that `document` wrote, or raise an `InputError` if it is damaged."""

    @property
    @abstractmethod
    def names_read(self) -> list[str]:
        """The columns or systems that it reads from a user's data."""

    @property
    @abstractmethod
    def exported_predict(self) -> Callable[..., object]:
        """The `predict` of its export, which needs only the standard library."""

    def exported(self) -> list[Exported]:
        """Return the functions that `exported_predict` finds in tables."""
        return []

    @property
    def takes_looks(self) -> bool:
        """Whether it decides an object from several rows."""
        return False

    def further_exports(self) -> list[Callable[..., object]]:
        """Return the functions that an export of this very policy offers besides `predict`."""
        return []

    def attributes(self, publish: Publish) -> dict[str, object]:
        """Return the attributes that its kind adds to the public `Policy`, such as a threshold."""
        return {}

    def document(self) -> Document:
        """Return its saved form."""
        return {"kind": self.kind, "decisions": list(self.decisions), **self.parameters()}

    def __repr__(self) -> str:
        return f"<{self.kind} policy: {self}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SavedPolicy) and self.document() == other.document()

    def __hash__(self) -> int:
        return hash((self.kind, self.decisions))


@dataclass(frozen=True, eq=False, repr=False)
class BarePolicy(SavedPolicy):
    """A rule that decides one of `decisions` for each event."""

    @property
    def is_random(self) -> bool:
        """Whether it draws at random, and so needs a seed to repeat itself."""
        return False

    @property
    def decides_gaps(self) -> bool:
        """Whether `decide` also takes outputs of which some are missing."""
        return False

    @property
    def inputs(self) -> tuple[Source, ...]:
        """The systems that it reads from a user's data. By default they are its children's."""
        return tuple(dict.fromkeys(source for child in self.children for source in child.inputs))

    @property
    def condition_columns(self) -> tuple[ConditionColumn, ...]:
        """The columns of conditions that it reads. By default they are its children's."""
        columns = (column for child in self.children for column in child.condition_columns)
        return tuple(dict.fromkeys(columns))

    @property
    def names_read(self) -> list[str]:
        columns = [name for source in self.inputs for name in source.columns or [source.name]]
        return columns + [column.name for column in self.condition_columns]

    @property
    def exported_predict(self) -> Callable[..., object]:
        return standalone.predict

    @property
    def takes_looks(self) -> bool:
        return looks_column(self) is not None

    @property
    def always_asked(self) -> tuple[Source, ...]:
        """The systems whose outputs it needs for every event."""
        return self.inputs

    @property
    def asks_in_turn(self) -> bool:
        """Whether it needs some of its systems for only some events, as a cascade does."""
        return self.always_asked != self.inputs

    def asks(self, values: Values) -> dict[str, Mask]:
        """Return which events ask each system, for checked outputs. It may omit one never asked."""
        return {
            source.name: np.ones(len(values[source.name]), dtype=np.bool_)
            for source in self.always_asked
        }

    @abstractmethod
    def decide(self, values: Values) -> Ints:
        """Return indices into `decisions`, for checked outputs.

        None of them is missing, unless it `decides_gaps`.
        """

    def decide_with_fallback(self, systems: Sequence[System]) -> Ints:
        """Return the decisions from checked systems with gaps, as it makes them once deployed.

        An event that it cannot decide, even by falling back on other systems, gets −1.
        """
        return decide_where_able(self, systems)

    @abstractmethod
    def predict_codes(self, data: object, lenient: bool = False) -> Predictions:
        """Return indices into `decisions` for a user's data, in which it looks its inputs up.

        An event that lacks the scores for a decision is an error, or gets −1 if `lenient`.
        """

    @abstractmethod
    def exported(self) -> list[Exported]:
        """Return the functions that decide as it does with the standard library alone.

        Its children list their own. `standalone.decide` says how each is called.
        """

    def seeded(self, seed: int) -> Self:
        """Return the policy with its random draws fixed, if it makes any."""
        return self

    def cut_points(self) -> Floats | None:
        """Return the scores at which its decision can change, if it decides by cuts on a line."""
        return None

    def dial(self, mistake: Mistake, values: Values) -> Dial["BarePolicy"] | None:
        """Return the path of ever safer policies that starts at this one, if its kind has one.

        `values` are those of the events that tuned it.
        """
        return None

    def missing_note(self, data: object) -> str | None:
        """Return a warning, if it decides some of these events without a score that it reads."""
        return None

    def unseen_note(self, data: object) -> str | None:
        """Return a warning, if it reads conditions and some of these events are in a new one."""
        return None


def with_descendants(policy: AnyPolicy) -> Iterator[AnyPolicy | BarePolicy]:
    """Yield the policy, and then each child with its own descendants."""
    yield policy
    for child in policy.children:
        yield from with_descendants(child)


def decide_where_able(policy: BarePolicy, systems: Sequence[System]) -> Ints:
    """Return the policy's decisions from these systems, with −1 where it lacks one it needs."""
    if policy.decides_gaps:
        return policy.decide({system.source.name: system.values for system in systems})
    complete = ~np.any([system.missing for system in systems], axis=0)
    values = {system.source.name: system.values[complete] for system in systems}
    codes = np.full(len(complete), -1)
    codes[complete] = policy.decide(values)
    return codes


def asked_in(policy: BarePolicy, data: object, lenient: bool = False) -> dict[str, Mask]:
    """Return which rows of a user's data ask each of the policy's systems."""
    return asked_for(policy, policy.seeded(0).predict_codes(data, lenient))


def asked_for(policy: BarePolicy, predictions: Predictions) -> dict[str, Mask]:
    """Return which of these predictions asked each of the policy's systems."""
    size = len(predictions.codes)
    always = {source.name for source in policy.always_asked}
    asked = {source.name: np.full(size, source.name in always) for source in policy.inputs}
    return asked | dict(predictions.asked or {})


def asked_in_words(policy: BarePolicy, predictions: Predictions) -> Cells:
    """Return, for each of these predictions, the names of the systems that it asked."""
    asked = asked_for(policy, predictions)
    patterns, places = np.unique(np.column_stack(list(asked.values())), axis=0, return_inverse=True)
    words = ["+".join(itertools.compress(asked, pattern)) for pattern in patterns]
    return np.array(words, dtype=object)[places.ravel()]


def columns_read(policy: BarePolicy) -> list[str]:
    """Return the columns that the policy was tuned on: its systems', conditions and objects."""
    names = [column for source in policy.inputs for column in source.columns]
    names += [column.name for column in policy.condition_columns]
    looks = looks_column(policy)
    return names if looks is None else [*names, looks]


def looks_column(policy: BarePolicy) -> str | None:
    """Return the column that names each row's object, if the policy combines looks."""
    return next((source.looks.column for source in policy.inputs if source.looks), None)


def header_names(policy: BarePolicy) -> list[str]:
    """Return the names by which the header of a file of new events can be recognised."""
    names = []
    for source in policy.inputs:
        names += [*source.columns, source.name]
        names += [f"{source.name}.{label}" for label in source.given_classes]
    # A long table has only one part of a name such as forest.score or probability.cat.
    parts = [part for column in columns_read(policy) for part in column.split(".", 1)]
    return names + [part for part in parts if part and not is_number(part)]


def show_number(value: float) -> str:
    """Return the shortest text that reads back as exactly this float."""
    return repr(float(value) + 0.0).removesuffix(".0")
