"""A system's outputs for some events, and the description by which a policy finds more of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocfold.core.arrays import Cells, Ints, Mask, rates_of
from rocfold.core.caching import cached_property
from rocfold.core.class_columns import UNNAMED_SYSTEM, class_columns
from rocfold.core.column import ArrayColumn, Column, as_cells
from rocfold.core.document import Fields
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, NameIndex, match_key, plain_label
from rocfold.core.table import Table, as_table

SCORE, CLASS_SCORES, LABELS = ("score", "class-scores", "labels")
PROBABILITIES, LOG_PROBABILITIES = "probabilities", "log-probabilities"


@dataclass(frozen=True)
class Source:
    """What a system's output looks like.

    `classes` names the per-class scores, or the labels that it may give. `columns` are the
    table's own names for them, if it came from a table.
    """

    name: str
    form: str
    classes: tuple[Label, ...] = ()
    columns: tuple[str, ...] = ()
    lower: bool = False
    missing_value: Label | None = None
    # The classes of a bare array that still has confusers' columns, which are never read.
    all_classes: tuple[Label, ...] = ()
    # Whether, and as what, the rows are made to add up to 1 again without those columns.
    renormalise: str | None = None

    def load(self, columns: list[Column]) -> "System":
        if self.form == LABELS:
            advice = "Correct the cell, or list the system's own labels in `system_labels=`."
            return System(self, columns[0].codes_among(self.classes, self.missing_value, advice))
        scores = [column.numbers(self.missing_value) for column in columns]
        if len({len(column) for column in scores}) > 1:
            raise InputError(f"The columns of {self.name!r} have different lengths.")
        values = scores[0] if self.form == SCORE else np.column_stack(scores)
        return System(self, _renormalised(-values if self.lower else values, self.renormalise))

    def locate(self, data: Any, where: str = "scores") -> tuple[list[Column], bool]:
        """This system's columns in a user's data, and whether the data is one bare event."""
        if self.form == CLASS_SCORES or _has_entry(data, (self.name, *self.columns)):
            data = row_as_dict(data)
        if isinstance(data, Mapping):
            key = NameIndex([str(name) for name in data]).find(self.name)
            is_a_class = self.form == CLASS_SCORES and match_key(self.name) in self._class_keys
            if key is not None and not is_a_class:
                own = replace(self, name=UNNAMED_SYSTEM)
                return own.locate(list(data.values())[key], f"system {self.name!r}")
            if data and all(map(_is_scalar, data.values())):
                return self.locate({name: [cell] for name, cell in data.items()}, where)[0], True
        table = as_table(data, where)
        if table is not None:
            return [table[name] for name in self._names_in(table)], False
        if self.form == CLASS_SCORES and (
            data is None or (isinstance(data, float) and data != data)
        ):
            data = [np.nan] * len(self.classes)
        if self.form != CLASS_SCORES:
            single = _is_scalar(data)
            return [ArrayColumn([data] if single else data, where)], single
        cells = as_cells(data, where)
        if cells.shape == (0,):
            cells = cells.reshape(0, len(self.classes))
        if self.all_classes and cells.shape[-1:] == (len(self.all_classes),):
            cells = cells[..., [self.all_classes.index(label) for label in self.classes]]
        if cells.ndim not in (1, 2) or cells.shape[-1] != len(self.classes):
            raise InputError(
                f"{where} has shape {cells.shape}, but needs a column for each of "
                f"{listing(self.classes)}."
            )
        return [
            ArrayColumn(column, f"{where}, column {label!r}")
            for label, column in zip(self.classes, np.atleast_2d(cells).T)
        ], cells.ndim == 1

    @property
    def _class_keys(self) -> set[str]:
        return {match_key(label) for label in self.classes}

    def _names_in(self, table: Table) -> list[str]:
        recorded = [table.find(name) for name in self.columns]
        if recorded and None not in recorded:
            return [name for name in recorded if name is not None]
        anonymous = self.name == UNNAMED_SYSTEM and not self.columns
        if self.form != CLASS_SCORES:
            if anonymous and len(table.names) == 1:
                return list(table.names)
            wanted = self.columns[0] if self.columns else self.name
            return [table.require(wanted, f"System {self.name!r} is read from it.")]
        groups = [group for group in class_columns(table.names, self.classes) if group.complete]
        # Columns under another system's prefix must never be taken for this one's.
        for fits in (
            [group for group in groups if match_key(group.name) == match_key(self.name)],
            [group for group in groups if anonymous or not group.prefix],
        ):
            if len(fits) == 1:
                return list(fits[0].found)
        for name in self.columns:
            table.require(name, f"System {self.name!r} is read from {listing(self.columns)}.")
        raise InputError(
            f"{table.where} has the columns {listing(table.names)}, but {self.name!r} needs one "
            f"set of columns named after the classes {listing(self.classes)}. "
            "Rename them, or pass a bare array in that order."
        )

    def to_dict(self) -> dict[str, Any]:
        document: dict[str, Any] = {"name": self.name, "form": self.form}
        if self.classes:
            document["classes"] = list(self.classes)
        document |= {"columns": list(self.columns), "lower": self.lower}
        if self.missing_value is not None:
            document["missing_value"] = self.missing_value
        if self.all_classes:
            document |= {"all_classes": list(self.all_classes), "renormalise": self.renormalise}
        return document

    @staticmethod
    def from_fields(fields: Fields, forms: tuple[str, ...]) -> "Source":
        form = forms[fields.code("form", forms)]
        classes = () if form == SCORE else fields.labels("classes")
        columns = fields.get("columns", list)
        width = len(classes) if form == CLASS_SCORES else 1
        if len(columns) not in (0, width) or not all(isinstance(name, str) for name in columns):
            raise fields.wrong("columns", f"empty, or {width} column names")
        marker = fields.document.get("missing_value")
        all_classes = fields.labels("all_classes") if "all_classes" in fields.document else ()
        if all_classes and (form != CLASS_SCORES or not set(classes) <= set(all_classes)):
            raise fields.wrong("all_classes", "the system's classes and its confusers")
        renormalise = fields.document.get("renormalise")
        if renormalise not in (
            (None, PROBABILITIES, LOG_PROBABILITIES) if all_classes else (None,)
        ):
            raise fields.wrong("renormalise", f"null, {PROBABILITIES!r} or {LOG_PROBABILITIES!r}")
        return Source(
            fields.get("name", str),
            form,
            classes,
            tuple(columns),
            fields.get("lower", bool),
            None if marker is None else plain_label(marker),
            all_classes,
            renormalise,
        )


@dataclass(frozen=True, eq=False)
class System:
    """Scores (negated if `lower`, NaN if missing), or label codes (−1 if missing)."""

    source: Source
    values: Cells

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints | Mask) -> "System":
        return System(self.source, self.values[rows])

    @cached_property
    def missing(self) -> Mask:
        absent = self.values < 0 if self.source.form == LABELS else np.isnan(self.values)
        return np.asarray(absent if absent.ndim == 1 else absent.any(axis=1))

    def refuse_missing(self, columns: list[Column], advice: str) -> None:
        # One pass with no mask settles the usual case: the least of the scores is NaN if any is.
        if self.source.form != LABELS and not np.isnan(self.values.min(initial=0)):
            return
        if self.source.form != CLASS_SCORES:
            columns[0].refuse_missing(self.missing, advice)
        elif self.missing.any():
            for column, scores in zip(columns, self.values.T):
                column.refuse_missing(np.isnan(scores), advice)


def are_probabilities(scores: Cells) -> bool:
    """Whether each row is a distribution, allowing for two printed digits and for empty rows."""
    if scores.ndim != 2 or not ((scores >= 0) & (scores <= 1 + 1e-6)).all():
        return False
    sums = scores.sum(axis=1)
    return bool(((np.abs(sums - 1) <= min(0.1, 0.0051 * scores.shape[1])) | (sums == 0)).all())


def are_log_probabilities(scores: Cells) -> bool:
    with np.errstate(under="ignore"):
        return (
            bool((scores <= 1e-6).all())
            and are_probabilities(np.exp(scores))
            and bool((scores.max(axis=1) > -30).any())
        )


def renormalisation(scores: Cells) -> str | None:
    """Whether these are the library's part of some probabilities, or of their logarithms.

    What such a row lacks of 1 is the confusers' own score, and would leak into the decision.
    """
    with np.errstate(over="ignore", under="ignore"):
        for how, shares in ((PROBABILITIES, scores), (LOG_PROBABILITIES, np.exp(scores))):
            sums = shares.sum(axis=1)
            # Allowing for one printed digit, and for percentages.
            largest = sums.max(initial=0)
            percent = how == PROBABILITIES and 50 <= largest <= 102
            if (shares >= 0).all() and (0.5 <= largest <= 1.25 or percent):
                return how
    return None


def _renormalised(scores: Cells, how: str | None) -> Cells:
    if how == PROBABILITIES:
        # A row that was all confuser says nothing about the library, and must not stand out.
        empty = (scores == 0).all(axis=1, keepdims=True)
        return rates_of(np.where(empty, 1.0, scores))
    if how == LOG_PROBABILITIES:
        scores = np.where((scores == -np.inf).all(axis=1, keepdims=True), 0.0, scores)
        with np.errstate(invalid="ignore"):
            return np.asarray(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
    return scores


def row_as_dict(data: Any) -> Any:
    """One row of a pandas frame is one event whose values have names."""
    if getattr(data, "ndim", None) == 1 and hasattr(data, "index") and hasattr(data, "to_dict"):
        return data.to_dict()
    return data


def _has_entry(data: Any, names: tuple[str, ...]) -> bool:
    is_series = hasattr(data, "to_dict") and hasattr(data, "index") and data.ndim == 1
    return is_series and any(name in data.index for name in names)


def _is_scalar(data: Any) -> bool:
    return data is None or isinstance(data, Label | np.generic) or getattr(data, "ndim", 1) == 0
