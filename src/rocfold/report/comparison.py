"""The text summary of a comparison."""

import math

from rocfold.core.errors import printable
from rocfold.report.text_table import TextTable
from rocfold.results.comparison import Comparison


def comparison_text(result: Comparison, is_tuned: bool) -> str:
    name = f"held-out {result.measure}" if is_tuned else result.measure
    values = [[system, _figure(value, ".4f")] for system, value in result.values.items()]
    pairs = [
        [
            f"{pair.a} − {pair.b}",
            f"{pair.events:,}",
            _figure(pair.difference, ".4f"),
            " to ".join(_figure(end, ".4f") for end in pair.interval),
            _figure(pair.z, ".2f"),
            _figure(pair.p, ".3g"),
            _figure(pair.p_holm, ".3g"),
        ]
        for pair in result.pairs
    ]
    header = ["pair", "events", "difference", "95% interval", "z", "p", "p (Holm)"]
    finding = "the systems differ" if result.p < 0.05 else "no difference is shown"
    finding = "there is no one test" if math.isnan(result.p) else finding
    overall = (
        f"Overall, on {result.events:,} events, {finding}: χ² {_figure(result.chi_square, '.2f')} "
        f"on {result.degrees_of_freedom} degrees of freedom, p {_figure(result.p, '.3g')}."
    )
    sections = TextTable(["system", name], values, (0,)), TextTable(header, pairs, (0,)), overall
    return printable("\n\n".join(map(str, sections)))


def _figure(value: float, form: str) -> str:
    return "undefined" if math.isnan(value) else format(value, form)
