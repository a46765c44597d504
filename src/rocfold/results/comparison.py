"""What `compare` returns."""

from dataclasses import dataclass, field
from pathlib import Path

from rocfold.core.tabular import Columns, Tabular, columns_of
from rocfold.storage.json_fields import Document, finite_or_none


@dataclass(frozen=True)
class PairTest:
    """The paired test of two systems in a `Comparison`.

    Attributes
    ----------
    a, b : str
        The names of the two systems.
    events : int
        The number of events that both have, on which they are tested.
    difference : float
        The value of `a` less that of `b`.
    interval : tuple of float
        The 95% confidence interval of the difference.
    z : float
        The difference in standard errors.
    p : float
        The two-sided p-value of this pair alone.
    p_holm : float
        The p-value after Holm's adjustment, which allows for all the pairs having been tested.
    """

    a: str
    b: str
    events: int
    difference: float
    interval: tuple[float, float]
    z: float
    p: float
    p_holm: float

    def to_dict(self) -> Document:
        """Return the fields as JSON holds them."""
        return {
            "a": self.a,
            "b": self.b,
            "events": self.events,
            "difference": finite_or_none(self.difference),
            "interval": list(map(finite_or_none, self.interval)),
            "z": finite_or_none(self.z),
            "p": finite_or_none(self.p),
            "p_holm": finite_or_none(self.p_holm),
        }


@dataclass(frozen=True, repr=False)
class Comparison(Tabular):
    """Whether systems differ, as `compare` returns it.

    Printing it gives the command's summary, and its table has a row for each pair.

    Attributes
    ----------
    measure : str
        What was compared: "auc", "vus", "hand-till", or the name of the functional whose held-out
        values were.
    values : dict
        Each system's value by its name, on the events that all the systems have.
    events : int
        The number of those events.
    pairs : tuple of PairTest
        The test of each pair of systems.
    chi_square : float
        Wald's statistic for whether any of the systems differ.
    degrees_of_freedom : int
        The degrees of freedom of that statistic.
    p : float
        The p-value for whether any of the systems differ. If the events are too few for Wald's
        test, it is the least `p_holm` of the pairs.
    """

    measure: str
    values: dict[str, float]
    events: int
    pairs: tuple[PairTest, ...]
    chi_square: float
    degrees_of_freedom: int
    p: float
    # Whether `measure` names a functional whose held-out values are compared, and not an area.
    _is_tuned: bool
    # Whether `p` is the pairs' least, for want of the events that Wald's test needs.
    _is_from_pairs: bool
    _files: tuple[Path, ...] = field(compare=False)

    def to_dict(self) -> Document:
        """Return what `--json` prints."""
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
        rows = [
            {
                "a": pair.a,
                "b": pair.b,
                "events": pair.events,
                "difference": pair.difference,
                "low": pair.interval[0],
                "high": pair.interval[1],
                "z": pair.z,
                "p": pair.p,
                "p_holm": pair.p_holm,
            }
            for pair in self.pairs
        ]
        return columns_of(rows)

    def _input_files(self) -> tuple[Path, ...]:
        return self._files

    def __repr__(self) -> str:
        from rocfold.report.comparison import comparison_text

        return comparison_text(self, self._is_tuned, self._is_from_pairs)
