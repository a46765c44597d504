"""Names for what users may pass. Each is checked at the door, and goes no further as it is."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

# Matplotlib's axes, flat or in relief. Matplotlib is imported only when something is drawn.
PlotAxes = Any

PathLike = str | os.PathLike[str]

# One value per event: a list, an array, or a pandas or Polars column.
ColumnLike = ArrayLike | Sequence[object]
# One system's outputs: a column, an array with a column per class, a frame, or a dict of columns.
ScoresLike = ColumnLike | Mapping[Any, object]
# Several systems: a dict of scores or families by name, a frame, or one or more files.
SystemsLike = ScoresLike | PathLike
# The names of a file's columns: a list, or a list for each file by its name.
ColumnNames = str | Iterable[str] | Mapping[Any, Iterable[str]]
# Conditions: names of columns, one column, a list of columns, or a dict or frame of them.
ConditionsLike = str | Iterable[str] | ColumnLike | Mapping[Any, object]
# A list of class labels.
LabelsLike = Iterable[object]
# Truth down and decisions across: an array, a nested dict or a frame.
MatrixLike = ArrayLike | Mapping[Any, Mapping[Any, float]]
# "equal", or a share for each class as a list or a dict.
PriorsLike = str | Iterable[float] | Mapping[Any, float]
# The worst values allowed: a dict by functional or rate, or texts such as "fpr=0.01".
LimitsLike = str | Iterable[str] | Mapping[Any, float]
# A whole number, a NumPy generator, or None for fresh randomness.
SeedLike = int | np.integer[Any] | np.random.Generator | None
