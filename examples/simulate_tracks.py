"""Writes simulated_tracks.csv: made-up looks at aircraft by a radar and a camera.

No real sensor is behind these numbers. Run it as `python examples/simulate_tracks.py`.
"""

import csv
from pathlib import Path

import numpy as np

TRACKS = 2400
HOSTILE_SHARE = 0.35
WEATHERS = {"clear": 0.55, "rain": 0.25, "fog": 0.2}
# The share of the camera's view that is lost for each kilometre.
HAZE = {"clear": 0.01, "rain": 0.035, "fog": 0.12}
MOST_LOOKS = 6


def rows():
    """Yield the header, and then a row for each look."""
    rng = np.random.default_rng(2026)
    yield "track", "truth", "weather", "range_km", "radar", "camera"
    for track in range(1, TRACKS + 1):
        is_hostile = rng.random() < HOSTILE_SHARE
        weather = str(rng.choice(list(WEATHERS), p=list(WEATHERS.values())))
        range_km = round(rng.uniform(2, 18), 1)
        clarity = np.exp(-HAZE[weather] * range_km)
        # Part of each sensor's error belongs to the aircraft, and so is the same in every look.
        radar = is_hostile * (3.2 - 0.04 * range_km) + rng.normal(0, 0.55)
        # What the camera cannot make out looks a little hostile.
        camera = is_hostile * 3.6 * clarity + 1.5 * (1 - clarity) + rng.normal(0, 0.6)
        truth = "hostile" if is_hostile else "friend"
        for _ in range(rng.integers(2, MOST_LOOKS + 1)):
            scores = f"{radar + rng.normal(0, 1.5):.2f}", f"{camera + rng.normal(0, 1.1):.2f}"
            yield f"T{track:04}", truth, weather, range_km, *scores


if __name__ == "__main__":
    with Path(__file__).with_name("simulated_tracks.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows())
