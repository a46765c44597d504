"""Run the named benchmarks, or all of them: python -m benchmarks [NAME ...]."""

import importlib
import sys
import warnings

import rocfold as rf

NAMES = [
    "league",
    "recommend",
    "use",
    "detections",
    "detection_league",
    "field",
    "command",
    "options",
    "sweep",
    "growth",
    "beyond_memory",
    "manifolds",
    "convergence",
    "proofs",
    "auto_family",
    "fusion",
    "fusion_error",
    "uncertainty",
    "explorer",
]

if __name__ == "__main__":
    warnings.simplefilter("ignore", rf.RocfoldWarning)
    for name in sys.argv[1:] or NAMES:
        if name not in NAMES:
            sys.exit(f"No benchmark {name!r}. Choose from: {', '.join(NAMES)}.")
        print(f"\n## {name}\n", flush=True)
        importlib.import_module(f"benchmarks.{name}").main()
