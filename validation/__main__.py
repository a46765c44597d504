"""Simulate each statistical promise: python -m validation [TRIALS [WORDS IN THE TITLE]].

With 0 trials, each promise gets its usual number.
"""

import os
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor

import rocfold as rf
from validation import recommending, trials
from validation.promise import share

BATCH = 25


def quietly(promise, seeds):
    os.environ["ROCFOLD_THREADS"] = "1"
    warnings.simplefilter("ignore", rf.RocfoldWarning)
    return share(promise, seeds) * len(seeds)


def main(asked="0", words=""):
    promises = [own for own in trials.PROMISES + recommending.PROMISES if words in own.title]
    missed = 0
    print("| promise | trials | measured | target |\n| --- | --- | --- | --- |")
    with ProcessPoolExecutor() as pool:
        for promise in promises:
            count = int(asked) or promise.trials
            batches = [range(first, min(first + BATCH, count)) for first in range(0, count, BATCH)]
            found = round(sum(pool.map(quietly, [promise] * len(batches), batches))) / count
            is_missed = not promise.low <= found <= promise.high
            missed += is_missed
            target = f"{promise.low:.0%}–{promise.high:.0%}{' (missed)' * is_missed}"
            print(f"| {promise.title} | {count:,} | {found:.1%} | {target} |", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
