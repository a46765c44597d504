"""Each class's odds that a mark with some score is a hit."""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.storage.json_fields import Document, Fields


@dataclass(frozen=True, eq=False)
class Calibration:
    """Two maps in turn, each of which rises in straight pieces and is level beyond its ends.

    The first takes the scores `knots` to `heights`, and is shared by the classes. The second takes
    the heights 0, 1, 2, … to a class's row of `logits`.
    """

    knots: Floats
    heights: Floats
    logits: Floats

    def __call__(self, scores: Floats, classes: Ints) -> Floats:
        """Return the logarithm of the odds that each mark is a hit."""
        return read_rows(self.logits, classes, along(self.knots, self.heights, scores))

    def thresholds(self, logits: Floats) -> Floats:
        """Return the score at which each class reaches its logit, or NaN if it never does."""
        steps = np.arange(self.logits.shape[1])
        heights = [np.interp(logit, row, steps) for logit, row in zip(logits, self.logits)]
        scores = along(self.heights, self.knots, np.array(heights))
        return np.where(logits > self.logits[:, -1], np.nan, scores)

    def document(self) -> Document:
        """Return its saved form."""
        return {name: numbers.tolist() for name, numbers in vars(self).items()}

    @staticmethod
    def load(fields: Fields, class_count: int) -> "Calibration":
        """Return the calibration that `document` wrote."""
        knots = fields.array("knots", (len(fields.get("knots", list)),))
        heights = fields.array("heights", knots.shape)
        for name, numbers in (("knots", knots), ("heights", heights)):
            if len(numbers) < 2 or not (numbers[1:] > numbers[:-1]).all():
                raise fields.wrong(name, "two or more rising numbers")
        if heights[0] != 0 or heights[-1] % 1:
            raise fields.wrong("heights", "from 0 to a whole number")
        logits = fields.array("logits", (class_count, int(heights[-1]) + 1))
        return Calibration(knots, heights, logits)


def along(knots: Floats, heights: Floats, values: Floats) -> Floats:
    """Return the heights of a broken line. `np.interp` would overflow between close knots."""
    values = np.clip(values, knots[0], knots[-1])
    below = np.clip(np.searchsorted(knots, values), 1, len(knots) - 1) - 1
    shares = (values - knots.take(below)) / np.diff(knots).take(below)
    return np.asarray(heights.take(below) + shares * np.diff(heights).take(below))


def read_rows(table: Floats, rows: Ints, places: Floats) -> Floats:
    """Return the table's values in these rows, at places that may lie between two columns."""
    width = table.shape[1]
    columns = np.minimum(places.astype(np.int64), width - 2)
    cells = rows * width + columns
    left = table.take(cells)
    return np.asarray(left + (places - columns) * (table.take(cells + 1) - left))
