"""The default fusion's held-out error on real files, as a mean over fold seeds 0–9."""

import numpy as np

import rocfold as rf
from benchmarks.harness import header, row, score_file

TARGETS = {"landsat3_bands": 0.04, "landsat6": 0.164, "mfeat": 0.025}


def main():
    header("file", "best single", "fusion", "target", "linear fusion of scores")
    for name, target in TARGETS.items():
        if (path := score_file(f"{name}.csv")) is not None:
            runs = [rf.fuse("truth", path, rng=seed) for seed in range(10)]
            fused = np.mean([run.best.held_out.value for run in runs])
            single = fused + np.mean([run.gain.value for run in runs])
            scores = np.mean([run.score_level.value for run in runs])
            row(name, f"{single:.2%}", f"{fused:.2%}", f"{target:.1%}", f"{scores:.2%}")
