"""A first look at every partition: its classes and a sample, from which the study is set up."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.core.systems import CLASS_SCORES
from rocfold.functionals.public import FunctionalLike
from rocfold.inputs.columns import ArrayColumn, Column
from rocfold.inputs.files.score_files import paths_in
from rocfold.inputs.long.pairing import NOT_LONG
from rocfold.inputs.long.recognising import pooling_doubts
from rocfold.inputs.tables import Table
from rocfold.inputs.truth import classes_in, read_events
from rocfold.partitioned.blocks import Reader
from rocfold.partitioned.hashing import Dealer
from rocfold.partitioned.new_events import as_strict_as, stays_on_the_cluster, stream_of_test
from rocfold.partitioned.partitions import Partitions, Roles, as_one_table
from rocfold.partitioned.question import Question
from rocfold.partitioned.sampling import Sample, sample_of
from rocfold.partitioned.streams import Stream, not_on_dask
from rocfold.storage.atomic import check_outputs
from rocfold.study import parsers
from rocfold.study.options import OPTIONS, given_options
from rocfold.study.preparation import prepare, truth_and_systems_of_test
from rocfold.study.settings import EventOptions, Settings, read_settings
from rocfold.study.study import Study

if TYPE_CHECKING:
    from distributed import Client

# Every grid is counted in each fold, so its size grows with them.
_MOST_FOLDS = 20


def survey(
    client: "Client",
    truth: object,
    systems: object,
    functional: FunctionalLike,
    options: Mapping[str, object],
    caller: str,
    shares_rows: bool = False,
) -> Question:
    """Return the question that a call asks. If it `shares_rows`, a gap drops a row for all."""
    settings = read_settings(_options_on_dask(options, caller), caller)
    if settings.held_out.folds > _MOST_FOLDS:
        raise not_on_dask(f"`folds=` above {_MOST_FOLDS}")
    test_truth, test = truth_and_systems_of_test(truth, settings)
    if test is not None and test_truth is None:
        raise InputError(
            "`test=` must be a pair (truth, systems), unless the truth is a column's name."
        )
    has_large_test = stays_on_the_cluster(test)
    if has_large_test:
        outputs = {name: value for name, value in settings.given.items() if OPTIONS[name].writes}
        check_outputs(outputs, paths_in(test))
        settings = replace(settings, held_out=replace(settings.held_out, test=None))
    events = settings.events
    partitions, roles = as_one_table(truth, systems, events.weights, events.group)
    roles = _as_spelled(roles, partitions)
    sample = sample_of(client, partitions, partitions.names, [roles.truth], events.missing_value)
    if isinstance(systems, Mapping) and not settings.systems.system:
        wanted: list[object] = [name for name in partitions.names if name not in roles.columns]
        settings = replace(settings, systems=replace(settings.systems, system=wanted))
    study = _study_of(sample, partitions, roles, functional, settings, caller)
    reader = Reader(
        axes=study.events.axes,
        roles=roles,
        sources=tuple(system.source for system in study.systems),
        drop_missing=events.drops_rows,
        missing_value=events.missing_value,
        shares_rows=shares_rows,
        dealer=Dealer(settings.held_out.folds, study.seed),
    )
    per_class = [source.name for source in reader.sources if source.form == CLASS_SCORES]
    if per_class:
        raise not_on_dask(f"{per_class[0]!r} has a score per class, which")
    stream = Stream(client, partitions, reader, sample.lengths)
    if has_large_test:
        return Question(study, stream, stream_of_test(stream, test_truth, test, events))
    return Question(study, stream)


def _as_spelled(roles: Roles, partitions: Partitions) -> Roles:
    """Return the names as the table spells them, or raise an error if it lacks one."""
    header = Table(partitions.where, partitions.names, [])
    names = {}
    for role, name in vars(roles).items():
        advice = f"Name the right one in `{role}=`."
        if name == roles.truth:
            advice += " A truth in several columns needs `scheduler=` none."
        if name is not None:
            names[role] = header.require(name, advice)
    return Roles(**names)


def _study_of(
    sample: Sample,
    partitions: Partitions,
    roles: Roles,
    functional: FunctionalLike,
    settings: Settings,
    caller: str,
) -> Study:
    options = settings.events
    labels = options.labels
    if labels is None:
        marker = options.missing_value
        labels = classes_of(sample, roles.truth, partitions, marker, options.drops_rows)
    # The sample cannot count the gaps, so they are left for the passes to find.
    of_sample = replace(
        options, labels=labels, weights=roles.weights, group=roles.group, drop_missing=True
    )
    columns = {role: name for role, name in vars(roles).items() if role in settings.given}
    table = sample.table(partitions.where)
    _refuse_stray_label(table[roles.truth], options)
    settings = replace(settings, events=of_sample, given=settings.given | columns)
    study = prepare(caller, roles.truth, table, functional, settings)
    if study.test is not None:
        study = replace(study, test=as_strict_as(options, study.test))
    if settings.files.long:
        return study
    return replace(study, doubts=(*pooling_doubts(table, roles.truth), *study.doubts))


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
    refused = [name for name in given if not OPTIONS[name].on_dask]
    if refused == ["long"] and parsers.names(given["long"]) == (NOT_LONG,):
        # Every row is an event here in any case.
        return given
    if refused:
        raise not_on_dask(f"`{refused[0]}=`")
    return given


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
