"""Events that change their decisions one after another, as a cut or an offset moves."""

from dataclasses import dataclass

from rocfold.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class MoveSequence:
    """In order, each moving event leaves one cell of the flattened confusion and enters another.

    `stops` are the numbers of moved events at which a policy exists. The events that do not move
    stay in the cells `still`.
    """

    leaving: Ints
    entering: Ints
    weights: Floats
    stops: Ints
    still: Ints
    still_weights: Floats
