"""Manifolds as tables."""

import csv
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from rocfold.io.atomic import PathLike, replacing
from rocfold.manifold.manifold import Manifold

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def manifold_table(manifold: Manifold) -> dict[str, list[Any]]:
    policies = [manifold.policy(index) for index in range(len(manifold))]
    table: dict[str, list[Any]] = {
        "exact": [manifold.exact] * len(manifold),
        "on_hull": np.isin(np.arange(len(manifold)), manifold._corners).tolist(),
    }
    for truth, decision in np.argwhere(manifold._axes.wrong):
        name = f"{manifold.labels[truth]}:{manifold.decisions[decision]}"
        table[name] = manifold.errors[:, truth, decision].tolist()
    table["description"] = [str(policy) for policy in policies]
    table["policy"] = [json.dumps(policy.to_dict(), ensure_ascii=False) for policy in policies]
    return table


def save_manifolds(manifolds: Mapping[str, Manifold], path: PathLike) -> None:
    joined: dict[str, list[Any]] = {"system": []}
    for name, manifold in manifolds.items():
        joined["system"] += [name] * len(manifold)
        for column, values in manifold_table(manifold).items():
            joined.setdefault(column, []).extend(values)
    save_table(joined, path)


def save_table(table: Mapping[str, list[Any]], path: PathLike) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        rows = (table, *zip(*table.values()))
        csv.writer(stream).writerows(map(_kept_as_text, row) for row in rows)


def _kept_as_text(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return "'" + cell if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
