"""A first look at every partition: its classes and a sample, from which the study is set up."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.core.systems import CLASS_SCORES
from rocfold.functionals.public import FunctionalLike
from rocfold.inputs.columns import ArrayColumn, Column
from rocfold.inputs.long.pairing import NOT_LONG
from rocfold.inputs.long.recognising import pooling_doubts
from rocfold.inputs.tables import Table
from rocfold.inputs.truth import classes_in, read_events
from rocfold.partitioned.cluster import later, summed
from rocfold.partitioned.partitions import Partitions, as_one_table
from rocfold.partitioned.sampling import Sample, joined, sampled
from rocfold.partitioned.streams import Reader, Stream, not_on_dask
from rocfold.study import parsers
from rocfold.study.options import OPTIONS, given_options
from rocfold.study.preparation import prepare
from rocfold.study.settings import EventOptions, read_settings
from rocfold.study.study import Study

if TYPE_CHECKING:
    from distributed import Client

_SAMPLED_ROWS = 100_000
_FEWEST_PER_PARTITION = 20


def survey(
    client: "Client",
    truth: object,
    systems: object,
    functional: FunctionalLike,
    options: Mapping[str, object],
    caller: str,
) -> tuple[Study, Stream]:
    """Return a study whose events and systems are only a sample, and the stream of them all."""
    given = _options_on_dask(options, caller)
    settings = read_settings(given | {"folds": 0}, caller)
    partitions, truth_name, weights = as_one_table(truth, systems, settings.events.weights)
    header = Table(partitions.where, partitions.names, [])
    truth_name = header.require(
        truth_name,
        "Name the right one in `truth=`. A truth in several columns needs `scheduler=` none.",
    )
    if weights is not None:
        weights = header.require(weights, "Name the right one in `weights=`.")
    marker = settings.events.missing_value
    sample = sample_of(client, partitions, partitions.names, [truth_name], marker)
    drop_missing = settings.events.drops_rows
    labels = settings.events.labels
    if labels is None:
        labels = classes_of(sample, truth_name, partitions, marker, drop_missing)
    wanted = settings.systems.system
    if isinstance(systems, Mapping) and not wanted:
        wanted = [name for name in partitions.names if name not in (truth_name, weights)]
    # The sample cannot count the gaps, so they are left for the passes to find.
    of_sample = replace(
        settings,
        events=replace(settings.events, labels=labels, weights=weights, drop_missing=True),
        systems=replace(settings.systems, system=wanted),
        given=settings.given | ({} if weights is None else {"weights": weights}),
    )
    table = sample.table(partitions.where)
    _refuse_stray_label(table[truth_name], settings.events)
    study = prepare(caller, truth_name, table, functional, of_sample)
    if not settings.files.long:
        study = replace(study, doubts=(*pooling_doubts(table, truth_name), *study.doubts))
    sources = tuple(system.source for system in study.systems)
    per_class = [source.name for source in sources if source.form == CLASS_SCORES]
    if per_class:
        raise not_on_dask(f"{per_class[0]!r} has a score per class, which")
    reader = Reader(study.events.axes, truth_name, weights, sources, drop_missing, marker)
    return study, Stream(client, partitions, reader, study.systems)


def _refuse_stray_label(truth: Column, options: EventOptions) -> None:
    """Raise the error that memory gives for a third label beside `positive=` that may be a slip.

    The study is given every class, as if the user had listed them, and so would not.
    """
    is_unlisted = options.labels is None and not options.classes and options.confusers is None
    if is_unlisted and options.positive is not None and len(truth.coded.labels) > 2:
        read_events(
            truth,
            positive=options.positive,
            classes={},
            drop_missing=True,
            missing_value=options.missing_value,
        )


def _options_on_dask(options: Mapping[str, object], caller: str) -> dict[str, object]:
    """Return the options that were given, if they all run on Dask."""
    given = given_options(options, caller)
    if given.get("folds") == 0:
        # No folds is just what Dask does.
        del given["folds"]
    refused = [name for name in given if not OPTIONS[name].on_dask]
    if refused == ["long"] and parsers.names(given["long"]) == (NOT_LONG,):
        # Every row is an event here in any case.
        return given
    if refused:
        raise not_on_dask(f"`{refused[0]}=`")
    return given


def sample_of(
    client: "Client",
    partitions: Partitions,
    names: list[str],
    labelled: list[str],
    missing_value: Label | None = None,
) -> Sample:
    """Return a sample of these columns, with every distinct label of the `labelled` ones."""
    tasks = partitions.load(names)
    rows = max(_FEWEST_PER_PARTITION, _SAMPLED_ROWS // len(tasks))
    take_sample = functools.partial(sampled, rows, labelled, missing_value)
    sample: Sample = summed(client, [later(take_sample, task) for task in tasks], joined)
    if not len(sample.columns[labelled[0]]):
        raise InputError(f"{partitions.where} has no events.")
    return sample


def classes_of(
    sample: Sample, name: str, partitions: Partitions, marker: Label | None, drop_missing: bool
) -> tuple[Label, ...]:
    """Return the classes in a column. A file's are text, as when it is read into memory."""
    labels = sample.labels[name]
    if partitions.is_folder:
        labels = list(map(str, labels))
    # Twice each, because a label that occurs just once looks like a measurement.
    column = ArrayColumn(labels * 2, f"{partitions.where}, column {name!r}", lambda _: "some row")
    return classes_in(column, marker, drop_missing)
