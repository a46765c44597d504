"""The text summary of a comparison."""

import math

from rocfold.core.errors import printable
from rocfold.report.text_table import TextTable
from rocfold.results.comparison import Comparison, PairTest

_SIGNIFICANCE = 0.05


def comparison_text(result: Comparison, is_tuned: bool, is_from_pairs: bool) -> str:
    """Return what the command prints for `compare`. If `is_tuned`, the values are held out."""
    measure = f"held-out {result.measure}" if is_tuned else result.measure
    values = [[system, _figure(value, ".4f")] for system, value in result.values.items()]
    header = ["pair", "events", "difference", "95% interval", "z", "p", "p (Holm)"]
    parts = [
        TextTable(["system", measure], values, (0,)),
        TextTable(header, list(map(_pair_row, result.pairs)), (0,)),
        f"Overall, on {result.events:,} events, {_finding(result.p)}: "
        f"{_overall_test(result, is_from_pairs)}",
    ]
    return printable("\n\n".join(map(str, parts)))


def _overall_test(result: Comparison, is_from_pairs: bool) -> str:
    p = _figure(result.p, ".3g")
    if is_from_pairs:
        return (
            f"the least of Holm's p is {p}.\n"
            "A class has too few events or groups to test so many systems at once."
        )
    chi_square = _figure(result.chi_square, ".2f")
    degrees = "degree" if result.degrees_of_freedom == 1 else "degrees"
    return f"χ² {chi_square} on {result.degrees_of_freedom} {degrees} of freedom, p {p}."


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
