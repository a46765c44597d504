"""Exact results for events that do not fit in memory. It needs the extra [dask].

Each function runs on the `scheduler` that it is given, on the current Dask client, or else on a
local cluster.
"""

from rocfold.partitioned.apply import apply, predict
from rocfold.partitioned.evaluate import evaluate
from rocfold.partitioned.fuse import fuse
from rocfold.partitioned.measures import auc, confusion, roc
from rocfold.partitioned.recommend import recommend

__all__ = ["apply", "auc", "confusion", "evaluate", "fuse", "predict", "recommend", "roc"]
