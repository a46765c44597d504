"""A classifier's outputs for rows that it was not fitted on, under any scikit-learn splitter.

scikit-learn's `cross_val_predict` does not serve: it recodes the labels, which a classifier's
`class_weight` refers to, and it refuses a splitter that does not test each row exactly once.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.parallel import Parallel, delayed

from rocfold._scoring import Classifier, Features
from rocfold._splits import Split
from rocfold.core.arrays import Cells, Ints
from rocfold.core.errors import InputError


@dataclass(frozen=True)
class FoldFitter:
    """A classifier, the keywords of its `fit` for all the rows, and the method that scores."""

    classifier: Classifier
    fit_params: dict[str, Any]
    method: str

    def outputs(self, X: Features, y: Cells, splits: list[Split], n_jobs: int | None) -> Cells:
        """Return the outputs for each split's test rows, one split after another."""
        classes = np.unique(y)
        jobs = (delayed(self._outputs_of_split)(X, y, split, classes) for split in splits)
        return np.concatenate(Parallel(n_jobs=n_jobs)(jobs))

    def _outputs_of_split(self, X: Features, y: Cells, split: Split, classes: Cells) -> Cells:
        fit_params = {
            name: _for_rows(value, split.train, len(y)) for name, value in self.fit_params.items()
        }
        fitted = clone(self.classifier)
        fitted.fit(self._features(X, split.train, split), y[split.train], **fit_params)
        outputs = np.asarray(getattr(fitted, self.method)(self._features(X, split.test, split)))
        if self.method == "predict" or len(fitted.classes_) == len(classes):
            return outputs
        return self._with_every_class(outputs, np.searchsorted(classes, fitted.classes_), classes)

    def _features(self, X: Features, rows: Ints, split: Split) -> Features:
        """Return these rows. A precomputed kernel keeps only the columns of the training rows."""
        if not get_tags(self.classifier).input_tags.pairwise:
            return _safe_indexing(X, rows)
        kernel = X if hasattr(X, "shape") else np.asarray(X)
        if len(kernel.shape) != 2 or kernel.shape[0] != kernel.shape[1]:
            raise InputError(
                f"A precomputed kernel or distance must be square; X has the shape {kernel.shape}."
            )
        return _safe_indexing(_safe_indexing(kernel, rows), split.train, axis=1)

    def _with_every_class(self, outputs: Cells, columns: Ints, classes: Cells) -> Cells:
        """Return a column for each class, where one that was not fitted has the least score."""
        if outputs.ndim == 1:
            # A decision function for two classes rises with the second.
            outputs = np.column_stack([-outputs, outputs])
        least = 0.0 if self.method == "predict_proba" else -np.inf
        widened = np.full((len(outputs), len(classes)), least)
        widened[:, columns] = outputs
        return widened


def _for_rows(value: object, rows: Ints, row_count: int) -> object:
    """Return a parameter of `fit` for some rows. Unless it has an entry for each, it is whole."""
    shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
    if tuple(shape[:1]) != (row_count,):
        return value
    if sparse.issparse(value):
        (value,) = indexable(value)
    return _safe_indexing(value, rows)
