"""Writes simulated_comparisons.csv: made-up scores of a face matcher and a voice matcher.

No real person or matcher is behind these numbers.
Run it as `python examples/simulate_comparisons.py`.
"""

import csv
from pathlib import Path

import numpy as np

SUBJECTS = 500
# The comparisons with each subject's enrolled samples. Every impostor is a new person.
COMPARISONS = {"genuine": 3, "impostor": 15}
# The share of genuine probes that are poor, as a blurred photograph or a noisy recording is.
POOR_SHARE = 0.08


def separations(rng, truth, ease, likeness):
    """Return each matcher's raw output, on a scale where impostors' are about standard normal."""
    if truth == "impostor":
        return likeness + rng.normal(0, 0.95, size=2)
    is_poor = rng.random(2) < POOR_SHARE
    return ease - 2 * is_poor + rng.normal(0, 1, size=2)


def rows():
    """Yield the header, and then a row for each comparison."""
    rng = np.random.default_rng(2026)
    yield "subject", "truth", "face", "voice"
    for subject in range(1, SUBJECTS + 1):
        # Some subjects are hard to recognise, and some are easy to pass for, in all their rows.
        ease = rng.normal([4.9, 3.9], 0.7)
        likeness = rng.normal(0, 0.3, size=2)
        for truth, count in COMPARISONS.items():
            for _ in range(count):
                face, voice = separations(rng, truth, ease, likeness)
                similarity = np.tanh(0.05 + 0.11 * face)
                # It is meant as a log likelihood ratio, but is too sure and favours acceptance.
                log_ratio = 5 * voice - 5.5
                yield f"S{subject:03}", truth, f"{similarity:.3f}", f"{log_ratio:.2f}"


if __name__ == "__main__":
    with Path(__file__).with_name("simulated_comparisons.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows())
