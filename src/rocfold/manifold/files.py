"""Several manifolds as one table."""

from collections.abc import Mapping
from typing import Any

from rocfold.core.aliases import PathLike
from rocfold.manifold.manifold import Manifold
from rocfold.storage.spreadsheet_text import save_table


def save_manifolds(manifolds: Mapping[str, Manifold], path: PathLike) -> None:
    joined: dict[str, list[Any]] = {"system": []}
    for name, manifold in manifolds.items():
        joined["system"] += [name] * len(manifold)
        for column, values in manifold._table().items():
            joined.setdefault(column, []).extend(values)
    save_table(joined, path)
