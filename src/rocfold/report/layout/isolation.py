"""Names in Hebrew or Arabic, kept from changing places with the words beside them."""

import re
from collections.abc import Iterable

from rocfold.core.errors import printable

# Unicode's first strong isolate, and the character that ends it.
OPEN = "\u2068"
CLOSE = "\u2069"
_RIGHT_TO_LEFT = (
    "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff\u200f"
)
_HAS_RIGHT_TO_LEFT = re.compile(f"[{_RIGHT_TO_LEFT}]")
# Such words, with only spaces or joiners between them, are taken for one name.
_RUN = f"[{_RIGHT_TO_LEFT}](?:[ _\u200c\u200d-]*[{_RIGHT_TO_LEFT}])*"


class Isolator:
    """Makes text fit to be shown. It isolates each of the `names`, and any other such words."""

    def __init__(self, names: Iterable[object]) -> None:
        texts = {printable(str(name)) for name in names}
        longest_first = sorted(filter(_HAS_RIGHT_TO_LEFT.search, texts), key=len, reverse=True)
        # A name is not taken out of the middle of a longer word.
        whole = [f"{re.escape(name)}(?![{_RIGHT_TO_LEFT}])" for name in longest_first]
        self._pattern = re.compile("|".join([*whole, _RUN]))

    def __call__(self, text: str) -> str:
        return self._pattern.sub(rf"{OPEN}\g<0>{CLOSE}", printable(text))
