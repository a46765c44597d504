"""Simulate each statistical promise: python -m validation [TRIALS [WORDS IN THE TITLE]]."""

import os
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor

import rocfold as rf
from validation.trials import PROMISES, share


def quietly(promise, seeds):
    os.environ["ROCFOLD_THREADS"] = "1"
    warnings.simplefilter("ignore", rf.RocfoldWarning)
    return share(promise, seeds) * len(seeds)


def main(trials="1000", words=""):
    trials, missed = int(trials), 0
    batches = [range(first, min(first + 50, trials)) for first in range(0, trials, 50)]
    print("| promise | trials | measured | target |\n| --- | --- | --- | --- |")
    with ProcessPoolExecutor() as pool:
        for promise in (own for own in PROMISES if words in own.title):
            found = round(sum(pool.map(quietly, [promise] * len(batches), batches))) / trials
            missed += (outside := not promise.low <= found <= promise.high)
            target = f"{promise.low:.0%}–{promise.high:.0%}{' (missed)' * outside}"
            print(f"| {promise.title} | {trials:,} | {found:.1%} | {target} |", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
