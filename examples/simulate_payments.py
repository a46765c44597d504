"""Writes the folder simulated_payments: two made-up fraud models' scores in three months.

No real payment or model is behind these numbers. Run it as `python examples/simulate_payments.py`.
"""

import csv
from pathlib import Path

import numpy as np

PAYMENTS = 3000
FRAUD_SHARE = 0.08
# How far fraud stands out to each model, in standard deviations of the honest payments.
SEPARATIONS = (2.0, 1.6)
# How far the honest payments have moved. By June, they look more suspect to the card model.
SHIFTS = {"january": (0, 0), "february": (0, 0), "june": (0.6, 0)}


def rows(rng, month):
    """Yield the header, and then a row for each payment."""
    yield "payment", "truth", "card", "device"
    for payment in range(1, PAYMENTS + 1):
        is_fraud = rng.random() < FRAUD_SHARE
        means = np.array(SEPARATIONS if is_fraud else SHIFTS[month])
        # The models share part of their error.
        evidence = means + rng.normal(0, 0.4) + rng.normal(0, 0.9, size=2)
        card, device = 1 / (1 + np.exp(2 - 1.4 * evidence))
        truth = "fraud" if is_fraud else "honest"
        yield f"{month[:3]}-{payment:04}", truth, f"{card:.3f}", f"{device:.3f}"


def main():
    rng = np.random.default_rng(2026)
    folder = Path(__file__).with_name("simulated_payments")
    folder.mkdir(exist_ok=True)
    for month in SHIFTS:
        with (folder / f"{month}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows(rng, month))


if __name__ == "__main__":
    main()
