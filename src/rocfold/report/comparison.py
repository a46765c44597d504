"""The text summary of a comparison."""

import math

from rocfold.core.errors import printable
from rocfold.report.text_table import TextTable
from rocfold.results.comparison import Comparison, PairTest

_SIGNIFICANCE = 0.05


def comparison_text(result: Comparison, is_tuned: bool) -> str:
    """Return what the command prints for `compare`. If `is_tuned`, the values are held out."""
    measure = f"held-out {result.measure}" if is_tuned else result.measure
    values = [[system, _figure(value, ".4f")] for system, value in result.values.items()]
    header = ["pair", "events", "difference", "95% interval", "z", "p", "p (Holm)"]
    parts = [
        TextTable(["system", measure], values, (0,)),
        TextTable(header, list(map(_pair_row, result.pairs)), (0,)),
        f"Overall, on {result.events:,} events, {_finding(result.p)}: "
        f"χ² {_figure(result.chi_square, '.2f')} on {result.degrees_of_freedom} degrees of "
        f"freedom, p {_figure(result.p, '.3g')}.",
    ]
    return printable("\n\n".join(map(str, parts)))


def _pair_row(pair: PairTest) -> list[str]:
    return [
        f"{pair.a} − {pair.b}",
        f"{pair.events:,}",
        _figure(pair.difference, ".4f"),
        " to ".join(_figure(end, ".4f") for end in pair.interval),
        _figure(pair.z, ".2f"),
        _figure(pair.p, ".3g"),
        _figure(pair.p_holm, ".3g"),
    ]


def _finding(p: float) -> str:
    if math.isnan(p):
        return "there is no one test"
    return "the systems differ" if p < _SIGNIFICANCE else "no difference is shown"


def _figure(value: float, form: str) -> str:
    return "undefined" if math.isnan(value) else format(value, form)
