"""Each system alone, on Dask."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.functionals.public import FunctionalLike
from rocfold.partitioned.blocks import Block
from rocfold.partitioned.choosing import Judged, tuned_and_judged
from rocfold.partitioned.cluster import added, connected
from rocfold.partitioned.narrowing import totals_as_events
from rocfold.partitioned.plans import Plan, Query, asked, both
from rocfold.partitioned.question import Fits, Question, tuned_in_folds
from rocfold.partitioned.survey import survey
from rocfold.partitioned.systems import (
    EVENTS_ON_THE_CLUSTER,
    Counted,
    as_chosen,
    choices_among,
    counted_systems,
    summarised,
)
from rocfold.results.building import build_evaluation
from rocfold.results.deployment import deliver
from rocfold.results.evaluation import Evaluation
from rocfold.results.findings import Findings, Summaries
from rocfold.study.options import Options


def evaluate(
    truth: object,
    systems: object,
    functional: FunctionalLike = None,
    *,
    scheduler: object = None,
    **options: Unpack[Options],
) -> Evaluation:
    """Find each system's best operating point, as `rf.evaluate` does, on Dask.

    Each system has one score, or labels. `docs/beyond-memory.md` lists what runs on Dask.

    Parameters
    ----------
    truth
        The name of the column of true classes, or a Dask array or column of them.
    systems
        A folder of Parquet files or a Dask frame, in which `truth`, `weights` and `group` name
        columns. If the truth is a Dask array or column, this is another such, or a dict of them by
        name.
    functional
        As in `rf.evaluate`.
    scheduler
        An address, a Dask client, or "local" to start a cluster on this machine. The default is the
        current client, or else a local cluster.
    **options
        Those of `rf.evaluate` that run on Dask. The `folds` are dealt by a hash of each row's
        number, or of its group. `test` may be in any of the forms of `systems`, or in those of
        `rf.evaluate`.

    Returns
    -------
    Evaluation
        The same kind of result as in memory, but without the events, so that it has no manifolds,
        plots or report.

    Raises
    ------
    InputError
        If the data cannot be read, or the job needs something that does not run on Dask.
    InfeasibleError
        If no system meets the limits.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> import rocfold.dask as rd
    >>> frame = dd.read_csv("examples/sonar.csv")
    >>> result = rd.evaluate("truth", frame, positive="mine", folds=0)
    >>> print(result.best.policy)
    mine if low ≥ 0.4185, otherwise rock
    """
    with connected(scheduler) as client:
        question = survey(client, truth, systems, functional, options, "evaluate")
        study, findings = question.answered_by(_findings)
    result = build_evaluation(study, findings)
    deliver(result, study.settings.outputs)
    return result


def _findings(question: Question) -> Plan[Findings]:
    if question.stream.reader.drop_missing:
        # The systems may lack different events, so all of them are counted apart.
        of_all = asked(Query((), _totals_and_size, added))
        systems, (*totals, size) = yield from both(counted_systems(question), of_all)
    else:
        systems = yield from counted_systems(question)
        first = systems[question.names[0]]
        totals = list(first.folded.whole.totals)
        size = first.size
    (fits, judged), summaries = yield from both(
        tuned_and_judged(question, systems), summarised(question, systems)
    )
    return findings_of(systems, fits, summaries, judged, np.array(totals), int(size))


def _totals_and_size(block: Block) -> Floats:
    return np.append(block.events.totals, len(block.events))


def findings_of(
    systems: Mapping[str, Counted],
    fits: Mapping[str, Fits],
    summaries: Mapping[str, Summaries],
    judged: Judged,
    totals: Floats,
    size: int,
) -> Findings:
    """Return the findings for a result, on `size` events with these class totals."""
    choice = judged.choice
    if choice is not None:
        chosen = as_chosen(fits, choices_among({name: fits[name] for name in judged.figures}))
        choice = replace(choice, tuned_in_folds=tuned_in_folds(chosen))
    return Findings(
        events=totals_as_events(next(iter(systems.values())).family.events.axes, totals),
        size=size,
        systems={
            name: system.findings(fits[name], summaries[name], judged.figures.get(name))
            for name, system in systems.items()
        },
        choice=choice,
        splits=list(judged.splits.values()),
        absent=EVENTS_ON_THE_CLUSTER,
        test=judged.test,
    )
