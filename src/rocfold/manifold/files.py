"""Several manifolds as one table."""

from collections.abc import Mapping

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.families.public import Family, bare_family
from rocfold.manifold.building import MAX_CELLS, most_points
from rocfold.manifold.manifold import bare_manifold
from rocfold.runtime.threads import activity
from rocfold.search.family import AnyFamily
from rocfold.storage.spreadsheet_text import save_table

_SAMPLE_POINTS = 2000
_FEWEST_POINTS = 2


def require_room_for_manifold(family: AnyFamily) -> None:
    """Raise an error if the family has too many classes for its manifold to be saved."""
    most = most_points(family)
    if most >= _SAMPLE_POINTS:
        return
    count = family.size()
    if count is not None and count <= most:
        return
    message = (
        f"A manifold of {_SAMPLE_POINTS:,} points with {len(family.labels):,} classes is too "
        f"large: the limit is {MAX_CELLS:,} rates, or {most:,} points. Leave out `manifold=`."
    )
    if most >= _FEWEST_POINTS:
        message += (
            " For a smaller sample, run evaluate in Python and call "
            f"result.systems[name].manifold(size={most}).to_csv(path)."
        )
    raise InputError(message)


@activity("Writing the manifolds")
def save_manifolds(families: Mapping[str, Family], path: PathLike, seed: int) -> None:
    """Write the families' manifolds as one CSV file, whose first column names each row's system."""
    joined: dict[str, list[object]] = {"system": []}
    for name, family in families.items():
        # Systems of few policies pass the check, but their fusion may have too many to list.
        size = min(_SAMPLE_POINTS, most_points(bare_family(family)))
        manifold = family.manifold(max(size, _FEWEST_POINTS), rng=seed)
        joined["system"] += [name] * len(manifold)
        for column, values in bare_manifold(manifold).table().items():
            joined.setdefault(column, []).extend(values)
    save_table(joined, path)
