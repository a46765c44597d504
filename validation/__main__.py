"""Simulate each statistical promise: python -m validation [TRIALS [WORDS IN THE TITLE OR WORLD]].

With 0 trials, each promise gets its usual number.
"""

import os
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor

import rocfold as rf
from validation.promise import Measurement, outcomes
from validation.sections import SECTIONS
from validation.tables import tables

BATCH = 25


def quietly(promise, seeds):
    os.environ["ROCFOLD_THREADS"] = "1"
    warnings.simplefilter("ignore", rf.RocfoldWarning)
    return outcomes(promise, seeds)


def measured(promise, count, pool):
    batches = [range(first, min(first + BATCH, count)) for first in range(0, count, BATCH)]
    by_batch = pool.map(quietly, [promise] * len(batches), batches)
    return Measurement.of(promise, [outcome for batch in by_batch for outcome in batch])


def main(asked="0", words=""):
    is_missed = False
    with ProcessPoolExecutor() as pool:
        for heading, promises in SECTIONS.items():
            measurements = []
            for promise in promises:
                if words in str(promise):
                    print(promise, file=sys.stderr, flush=True)
                    measurements.append(measured(promise, int(asked) or promise.trials, pool))
            if measurements:
                print(f"## {heading}\n\n{tables(measurements)}\n", flush=True)
            is_missed |= any(measurement.is_missed for measurement in measurements)
    return 1 if is_missed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
