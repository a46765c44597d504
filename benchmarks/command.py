"""Whole processes: start-up, and a large Parquet file beside a pandas and scikit-learn script."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import header, one_process, one_score, process, row, score_file

SCRIPT = """
import sys
import pandas as pd
from sklearn.metrics import roc_curve

table = pd.read_parquet(sys.argv[1])
fpr, tpr, thresholds = roc_curve(table.truth, table.score)
share = table.truth.mean()
errors = (1 - share) * fpr + share * (1 - tpr)
print(errors.min(), thresholds[errors.argmin()])
"""


def main():
    header("job", "seconds", "beside", "ratio", "target")

    def compared(job, ours, name, theirs, target):
        row(job, f"{ours:.2f}", name, f"{ours / theirs:.2f}", target)

    ours, theirs = (process("-c", f"import {name}")[0] for name in ("rocfold", "numpy"))
    compared("`import rocfold`", ours, "`import numpy`", theirs, 2)
    ours = process("-m", "rocfold", "evaluate", score_file("sonar.csv"), "--positive", "mine")[0]
    theirs = process("-c", "import sklearn.metrics")[0]
    compared("`evaluate`, 208 rows", ours, "`import sklearn.metrics`", theirs, 1.5)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scores.parquet")
        for share in (0.1, 0.5):
            pd.DataFrame(dict(zip(("truth", "score"), one_score(10**7, share)))).to_parquet(path)
            ours, result, _ = process("-m", "rocfold", "evaluate", path, "--json", repeats=2)
            theirs, printed, _ = process("-c", SCRIPT, path, repeats=2)
            assert np.isclose(
                json.loads(result)["systems"]["score"]["value"], float(printed.split()[0])
            )
            job = f"`evaluate`, 10⁷ rows of Parquet, {share:.0%} positive, 5 folds"
            compared(job, ours, "a script that finds the threshold once", theirs, 1)
        arguments = score_file("landsat3_bands.csv"), "--report", Path(folder, "report.html")
        for command in ("fuse", "recommend"):
            seconds = process("-m", "rocfold", command, *arguments, repeats=2).seconds
            row(f"`{command}` on the demo's file, with its report", f"{seconds:.2f}", "", "", "5 s")
        demo = ("-m", "rocfold", "recommend", *arguments)
        first = min(one_process(*demo, NUMBA_CACHE_DIR=f"{folder}/{run}") for run in range(3))
        compared("the demo's first run, which compiles", first.seconds, "a later run", seconds, 2.5)
