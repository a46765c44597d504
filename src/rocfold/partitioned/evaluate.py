"""Each system alone, on Dask."""

from typing import Any, cast

import numpy as np

from rocfold.analysis.assembly import deliver
from rocfold.core.arrays import Floats
from rocfold.functionals.public import Functional
from rocfold.partitioned.cluster import added, connected
from rocfold.partitioned.survey import Block, survey
from rocfold.partitioned.systems import (
    alone_on,
    fields_of,
)
from rocfold.results.evaluation import Evaluation
from rocfold.search.results import least_bound
from rocfold.study.preparation import Options


def evaluate(
    truth: Any,
    systems: Any,
    functional: Functional | str | None = None,
    *,
    scheduler: Any = None,
    **options: Any,
) -> Evaluation:
    """As `rocfold.evaluate`, for systems with one score or with labels, and without folds.

    `systems` is a folder of Parquet files or a Dask frame, in which `truth` and `weights` name
    columns; or, with a Dask array or column as the truth, another such or a dict of them.
    `scheduler` is an address or a client; by default the current client, or a local cluster.
    """
    with connected(scheduler) as client:
        study, stream = survey(client, truth, systems, functional, options, "evaluate")
        alone = [alone_on(stream.only([index]), study) for index in range(len(study.systems))]
        totals, size = alone[0].grid.totals, alone[0].result.events
        if alone[0].result.dropped:
            *by_class, count = stream.only([]).total(_weights_and_size, added)
            totals, size = np.array(by_class), int(count)
    bound = least_bound([own.fit.found.bound for own in alone])
    result = Evaluation(**fields_of(study, alone, totals, size, bound))
    deliver(result, {}, cast(Options, options), study.seed)
    return result


def _weights_and_size(block: Block) -> Floats:
    return np.append(block.events.totals, len(block.events))
