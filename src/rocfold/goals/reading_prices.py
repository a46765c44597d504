"""From a user's `prices=` and `budget=` to the prices of a goal."""

import math
from collections.abc import Iterable, Mapping, Sequence

from rocfold.core.arguments import float_or_none
from rocfold.core.errors import InputError
from rocfold.core.labels import NameIndex
from rocfold.functionals.base import BareFunctional
from rocfold.goals.prices import Prices

_LARGEST_PRICE = 1e100
_BUDGET_WITHOUT_PRICES = (
    "`budget=` needs each system's price: give them in `prices=`. A review budget is a limit: "
    "to send at most 10% of all events to review, add `reject=` and give `limits=` any:reject=0.1."
)


def read_price_list(value: object) -> dict[str, float]:
    """Return each named system's price, from a dict or from texts such as "radar=20"."""
    if value is None:
        return {}
    if isinstance(value, str):
        value = [value]
    # A pandas column is as good as a dict.
    if hasattr(value, "items"):
        pairs = [(str(name), price) for name, price in value.items()]
    elif isinstance(value, Iterable):
        pairs = [_split(text) for text in value]
    else:
        raise InputError(f"`prices=` must be a dict such as {{'radar': 20}}; got {value!r}.")
    prices = {name: _amount(price, f"The price of {name!r}") for name, price in pairs}
    if len(prices) < len(pairs):
        raise InputError("`prices=` names one system twice. Give each one price.")
    return prices


def read_budget(value: object) -> float | None:
    """Return the most that the mean price may be."""
    return None if value is None else _amount(value, "`budget=`")


def read_prices(
    given: Mapping[str, float],
    budget: float | None,
    systems: Sequence[str],
    functional: BareFunctional,
) -> Prices | None:
    """Return the prices of these systems, if any has one. The others are free."""
    if not given:
        if budget is not None:
            raise InputError(_BUDGET_WITHOUT_PRICES)
        return None
    index = NameIndex(systems)
    named = {systems[index.require(name, "`prices=`", "systems")]: given[name] for name in given}
    if len(named) < len(given):
        raise InputError("`prices=` names one system twice. Give each one price.")
    by_system = {name: named.get(name, 0.0) for name in systems}
    cheapest = min(by_system, key=by_system.__getitem__)
    if budget is not None and budget < by_system[cheapest]:
        raise InputError(
            f"`budget=` {budget:g} is below the price of the cheapest system: {cheapest!r} costs "
            f"{by_system[cheapest]:g}. The budget is the mean price per event, and every event "
            "asks at least one system."
        )
    if budget is None and not (functional.takes_costs or functional.is_error_rate):
        raise InputError(
            f"Without `budget=`, the prices are added to the costs, but {functional.name} is no "
            "cost. Give `budget=`, or `costs=` in the unit of the prices."
        )
    return Prices(by_system, budget)


def _split(text: object) -> tuple[str, object]:
    name, equals, price = str(text).rpartition("=")
    if not equals:
        raise InputError(f"`prices=` {text!r} must read NAME=X, as radar=20.")
    return name.strip(), price.strip()


def _amount(value: object, what: str) -> float:
    amount = None if isinstance(value, bool) else float_or_none(value)
    if amount is None or not math.isfinite(amount) or not 0 <= amount <= _LARGEST_PRICE:
        raise InputError(f"{what} must be a finite number, and cannot be negative; got {value!r}.")
    return amount + 0.0
