"""Each system alone, on Dask."""

from typing import Unpack

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.functionals.public import FunctionalLike
from rocfold.partitioned.cluster import added, connected
from rocfold.partitioned.streams import Block
from rocfold.partitioned.survey import survey
from rocfold.partitioned.systems import findings_alone, findings_of
from rocfold.results.building import build_evaluation
from rocfold.results.deployment import deliver
from rocfold.results.evaluation import Evaluation
from rocfold.study.options import Options


def evaluate(
    truth: object,
    systems: object,
    functional: FunctionalLike = None,
    *,
    scheduler: object = None,
    **options: Unpack[Options],
) -> Evaluation:
    """Do as `rocfold.evaluate` does, for systems with one score or with labels, and without folds.

    `systems` is a folder of Parquet files or a Dask frame, in which `truth` and `weights` name
    columns; or, with a Dask array or column as the truth, another such or a dict of them.
    `scheduler` is an address or a client; by default the current client, or a local cluster.
    """
    with connected(scheduler) as client:
        study, stream = survey(client, truth, systems, functional, options, "evaluate")
        alone = [findings_alone(stream.only([index]), study) for index in range(len(study.systems))]
        totals = alone[0].family.events.totals
        size = alone[0].events
        if alone[0].dropped:
            # The first system lacks some events, so all of them are counted in a pass of their own.
            *by_class, count = stream.only([]).total(_totals_and_size, added)
            totals = np.array(by_class)
            size = int(count)
    result = build_evaluation(study, findings_of(study, alone, totals, size))
    deliver(result, study.settings.outputs)
    return result


def _totals_and_size(block: Block) -> Floats:
    return np.append(block.events.totals, len(block.events))
