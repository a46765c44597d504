"""Several manifolds as one table."""

from collections.abc import Mapping

from rocfold.core.aliases import PathLike
from rocfold.manifold.manifold import Manifold, bare_manifold
from rocfold.storage.spreadsheet_text import save_table


def save_manifolds(manifolds: Mapping[str, Manifold], path: PathLike) -> None:
    """Write the manifolds' tables as one CSV file, whose first column names each row's system."""
    joined: dict[str, list[object]] = {"system": []}
    for name, manifold in manifolds.items():
        joined["system"] += [name] * len(manifold)
        for column, values in bare_manifold(manifold).table().items():
            joined.setdefault(column, []).extend(values)
    save_table(joined, path)
