"""What `compare` returns."""

from dataclasses import dataclass, field
from pathlib import Path

from rocfold.core.tabular import Columns, Tabular, columns_of
from rocfold.storage.json_fields import Document, finite_or_none


@dataclass(frozen=True)
class PairTest:
    """The test of two systems. `difference` is a − b on the `events` that both have.

    `p_holm` allows for all the pairs having been tested.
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
    """Every pair of systems, and one test of whether any differ, on the events that all have."""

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
