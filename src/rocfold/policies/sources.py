"""The saved form of a source: the `system` field of a policy file."""

from dataclasses import replace

from rocfold.core.labels import plain_label
from rocfold.core.looks import OF_LABELS, WAYS, Combining
from rocfold.core.systems import CLASS_SCORES, LABELS, LOG_SUM, SCORE, SUM, Source
from rocfold.inputs.renormalising import LOG_PROBABILITIES, PROBABILITIES
from rocfold.storage.json_fields import Document, Fields

_POOLINGS = (SUM, LOG_SUM)
# What a confidence may be out of.
_WHOLES = (1.0, 100.0)


def source_document(source: Source) -> Document:
    """Return the source as JSON holds it."""
    document: Document = {"name": source.name, "form": source.form}
    if source.classes:
        document["classes"] = list(source.classes)
    document["columns"] = list(source.columns)
    document["lower"] = source.lower
    if source.missing_value is not None:
        document["missing_value"] = source.missing_value
    if source.all_classes:
        document["all_classes"] = list(source.all_classes)
        document["renormalise"] = source.renormalise
    if source.merged:
        document["merged"] = [list(pair) for pair in source.merged]
    if source.pooling is not None:
        document["pooling"] = source.pooling
    if source.confidence_of is not None:
        document["confidence_of"] = source.confidence_of
    if source.looks is not None:
        document["looks"] = dict(vars(source.looks))
    return document


def load_source(fields: Fields, forms: tuple[str, ...]) -> Source:
    """Return the saved source, which must have one of these forms."""
    form = forms[fields.code("form", forms)]
    if "looks" not in fields.document:
        return _load_one_look(fields, form)
    saved = fields.part("looks")
    kind = list(WAYS)[saved.code("of", tuple(WAYS))]
    looks = Combining(saved.get("column", str), kind, WAYS[kind][saved.code("way", WAYS[kind])])
    if form == LABELS or (kind == OF_LABELS and form != CLASS_SCORES):
        raise fields.wrong("form", "that of the combined looks")
    of_one_look = _load_one_look(fields, LABELS if kind == OF_LABELS else form)
    return replace(of_one_look, form=form, looks=looks)


def _load_one_look(fields: Fields, form: str) -> Source:
    classes = () if form == SCORE else fields.labels("classes")
    columns = fields.get("columns", list)
    merged = fields.class_of("merged", classes)
    is_pooled = form == CLASS_SCORES and bool(merged)
    pooling = _POOLINGS[fields.code("pooling", _POOLINGS)] if is_pooled else None
    if is_pooled and {name for _, name in merged} != set(classes):
        raise fields.wrong("merged", "at least one label for each class")
    confidence_of = None
    width = len(merged or classes) if form == CLASS_SCORES else 1
    if form == CLASS_SCORES and "confidence_of" in fields.document:
        confidence_of = _WHOLES[fields.code("confidence_of", _WHOLES)]
        width = 2
    if len(columns) not in (0, width) or not all(isinstance(name, str) for name in columns):
        raise fields.wrong("columns", f"empty, or {width} column names")
    all_classes = fields.labels("all_classes") if "all_classes" in fields.document else ()
    if all_classes and (
        form != CLASS_SCORES
        or not set(classes) <= set(all_classes)
        or is_pooled
        or confidence_of is not None
    ):
        raise fields.wrong("all_classes", "the system's classes and its confusers")
    renormalise = fields.document.get("renormalise")
    allowed = (None, PROBABILITIES, LOG_PROBABILITIES) if all_classes else (None,)
    if renormalise not in allowed:
        raise fields.wrong("renormalise", f"null, {PROBABILITIES!r} or {LOG_PROBABILITIES!r}")
    marker = fields.document.get("missing_value")
    return Source(
        name=fields.get("name", str),
        form=form,
        classes=classes,
        columns=tuple(columns),
        lower=fields.get("lower", bool),
        missing_value=None if marker is None else plain_label(marker),
        all_classes=all_classes,
        renormalise=renormalise,
        merged=merged,
        pooling=pooling,
        confidence_of=confidence_of,
    )
