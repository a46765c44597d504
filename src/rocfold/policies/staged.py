"""Policies that ask their systems in turn, each about the events that are still undecided."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rocfold.core.arrays import Ints, Mask
from rocfold.core.errors import InputError
from rocfold.core.systems import Source, System
from rocfold.inputs.functions import answer_of, function_for
from rocfold.inputs.lookup import locate, row_as_dict
from rocfold.inputs.tables import Table, is_frame
from rocfold.policies.base import BarePolicy, Predictions, Values
from rocfold.policies.system import read_input

_ADVICE = "The cascade asks this system about this event: fill it in, or drop such rows."


@dataclass(frozen=True, eq=False)
class Answer:
    """One system's outputs for the events of `rows`, which are those asked about that it has."""

    rows: Ints
    system: System


class Answers(ABC):
    """The systems' outputs for some events, which a policy must ask for. It records who is asked.

    The number of events is known once the first system has been asked about them all.
    """

    # Whether they are a user's new outputs, which may be unlike those that a policy was tuned on.
    are_new: ClassVar[bool] = False

    def __init__(self) -> None:
        self.size = 0
        self.asked: dict[str, Mask] = {}

    def about_all(self, source: Source) -> Answer:
        """Return the first system's answer."""
        system = self._outputs(source, None)
        self.size = len(system)
        return self._recorded(np.arange(self.size), system)

    def about(self, source: Source, rows: Ints) -> Answer:
        """Return a later system's answer about these events, of which there must be some."""
        return self._recorded(rows, self._outputs(source, rows))

    def _recorded(self, rows: Ints, system: System) -> Answer:
        asked = np.zeros(self.size, dtype=np.bool_)
        asked[rows] = True
        self.asked[system.source.name] = asked
        if system.missing.any():
            return Answer(rows[~system.missing], system.take(~system.missing))
        return Answer(rows, system)

    @abstractmethod
    def _outputs(self, source: Source, rows: Ints | None) -> System:
        """Return a system's outputs for these rows, or for None those of all the events."""


class KnownAnswers(Answers):
    """Checked outputs, all of which are at hand."""

    def __init__(self, values: Values) -> None:
        super().__init__()
        self._values = values

    def _outputs(self, source: Source, rows: Ints | None) -> System:
        system = System(source, self._values[source.name])
        return system if rows is None else system.take(rows)


class UsersAnswers(Answers):
    """A user's data, in which a system may be a function, and need have only what is asked.

    An output that is asked for and missing is an error, unless `lenient`.
    """

    are_new = True

    def __init__(self, data: object, lenient: bool) -> None:
        super().__init__()
        self._data = row_as_dict(data)
        self._lenient = lenient
        self.is_one_event = False
        if not isinstance(self._data, Mapping | Table) and not is_frame(self._data):
            raise InputError(
                "A cascade predicts from a frame, or a dict of scores or functions by system name; "
                f"got {type(data).__name__}."
            )

    def _outputs(self, source: Source, rows: Ints | None) -> System:
        data = self._data
        function = function_for(source, data)
        is_only_those_asked = False
        if function is not None:
            assert isinstance(data, Mapping)
            outputs, is_only_those_asked = answer_of(function, rows)
            data = {**data, source.name: outputs}
        system, is_one_event = read_input(
            source, data, lenient=True, rows=rows if is_only_those_asked else None
        )
        if rows is None:
            self.is_one_event = is_one_event
        elif is_one_event and system.missing.all():
            # One bare missing value stands for a system that gave nothing for any of the events.
            self._refuse_missing(source, data, system.missing)
            return system.take(np.zeros(len(rows), np.int64))
        else:
            _require_length(system, len(rows) if is_only_those_asked else self.size)
        if rows is None or is_only_those_asked:
            self._refuse_missing(source, data, system.missing)
            return system
        is_asked = np.zeros(self.size, dtype=np.bool_)
        is_asked[rows] = True
        self._refuse_missing(source, data, system.missing & is_asked)
        return system.take(rows)

    def _refuse_missing(self, source: Source, data: object, missing: Mask) -> None:
        if not self._lenient and missing.any():
            locate(source.of_one_look, data).columns[0].refuse_missing(missing, _ADVICE)


def _require_length(system: System, wanted: int) -> None:
    if len(system) != wanted:
        raise InputError(
            f"System {system.source.name!r} gave outputs for {len(system)} events, where "
            f"{wanted} were needed."
        )


@dataclass(frozen=True, eq=False, repr=False)
class StagedPolicy(BarePolicy):
    """A policy that asks for what it needs. A kind supplies `run`, and lists `inputs` in order."""

    @abstractmethod
    def run(self, answers: Answers) -> Ints:
        """Return each event's decision, or −1 if a system that was asked had no answer.

        It asks each system at most once, and the first about all the events.
        """

    @property
    def always_asked(self) -> tuple[Source, ...]:
        return self.inputs[:1]

    def decide(self, values: Values) -> Ints:
        return self.run(KnownAnswers(values))

    def asks(self, values: Values) -> dict[str, Mask]:
        answers = KnownAnswers(values)
        self.run(answers)
        return answers.asked

    def predict_codes(self, data: object, lenient: bool = False) -> Predictions:
        answers = UsersAnswers(data, lenient)
        codes = self.run(answers)
        return Predictions(codes, answers.is_one_event, answers.asked)
