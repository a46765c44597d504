"""Writes simulated_patients.csv: a made-up study of two blood markers for a two-stage disease.

No real patient, disease or assay is behind these numbers.
Run it as `python examples/simulate_patients.py`.
"""

import csv
from pathlib import Path

import numpy as np

# As in a case-control study, the disease is far commoner here than in a clinic.
PATIENTS = {"none": 360, "early": 140, "advanced": 100}
# Each marker is log-normal. These are its median in each stage, and the spread of its logarithm.
MEDIANS = {"none": (12, 40), "early": (27, 72), "advanced": (68, 96)}
SPREADS = {"none": (0.6, 0.55), "early": (0.7, 0.6), "advanced": (0.7, 0.65)}
# Within a stage, a patient who is high on one marker tends to be high on the other.
CORRELATION = 0.15


def rows():
    """Yield the header, and then a row for each patient."""
    rng = np.random.default_rng(2026)
    yield "patient", "truth", "stage", "marker_a", "marker_b"
    stages = rng.permutation(np.repeat(list(PATIENTS), list(PATIENTS.values())))
    for patient, stage in enumerate(stages, start=1):
        noise = rng.multivariate_normal(
            [0, 0], [[1, CORRELATION], [CORRELATION, 1]], method="cholesky"
        )
        marker_a, marker_b = MEDIANS[stage] * np.exp(SPREADS[stage] * noise)
        truth = "healthy" if stage == "none" else "disease"
        yield f"P{patient:03}", truth, stage, f"{marker_a:.1f}", f"{marker_b:.0f}"


if __name__ == "__main__":
    with Path(__file__).with_name("simulated_patients.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows())
