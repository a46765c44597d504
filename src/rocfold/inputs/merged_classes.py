"""From `classes=`, or a `positive=` among more than two classes, to the classes that are judged."""

from collections.abc import Mapping, Sequence

from rocfold.core.arrays import Ints
from rocfold.core.errors import InputError, listing, warn
from rocfold.core.labels import Label, NameIndex, match_key, refuse_lookalikes
from rocfold.core.merging import Merging
from rocfold.inputs.coding import Coded
from rocfold.inputs.columns import UNLIKELY_CLASSES, Column, marks_missing
from rocfold.inputs.derived_columns import LabelColumn

_REST = "rest"
# The rest's name, if the positive class is itself called that.
_OTHERS = "others"


def named_classes(labels: Sequence[Label], wanted: Mapping[Label, Sequence[Label]]) -> Merging:
    """Return the merging that `classes=` asks for. A label that it does not name stays a class."""
    index = NameIndex(labels)
    class_of: dict[int, Label] = {}
    for name, members in wanted.items():
        for member in members:
            code = index.require(member, "`classes=`", among="truth's labels")
            if class_of.setdefault(code, name) != name:
                raise InputError(f"`classes=` puts {labels[code]!r} in two classes. Keep one.")
    refuse_lookalikes(wanted, "`classes=`")
    names = NameIndex(list(wanted))
    for code, label in enumerate(labels):
        if code not in class_of and names.find(label) is not None:
            raise InputError(
                f"`classes=` names a class {label!r}, and the truth has that label too. List it "
                "among that class's labels, or choose another name."
            )
    return Merging(tuple((label, class_of.get(code, label)) for code, label in enumerate(labels)))


def positive_labels(labels: Sequence[Label], positive: object) -> list[Label]:
    """Return the labels that `positive=` names: one, a list of them, or A,B."""
    index = NameIndex(labels)
    if isinstance(positive, list | tuple):
        names = list(positive)
    elif isinstance(positive, str) and index.find(positive) is None:
        names = [name.strip() for name in positive.split(",")]
    else:
        names = [positive]
    return list(dict.fromkeys(labels[index.require(name, "`positive=`")] for name in names))


def against_the_rest(
    merging: Merging, positives: Sequence[Label]
) -> tuple[Merging, tuple[Label, Label]]:
    """Return the merging that sets these of its classes against the others, and the two sides."""
    others = [name for name in classes_of(merging) if name not in positives]
    if not positives or not others:
        raise InputError("`positive=` must name some of the classes, and leave at least one.")
    positive = positives[0] if len(positives) == 1 else " or ".join(map(str, positives))
    rest = _OTHERS if match_key(positive) == _REST else _REST
    negative = others[0] if len(others) == 1 else rest
    class_of = tuple(
        (label, positive if name in positives else negative) for label, name in merging.class_of
    )
    return Merging(class_of, rest=None if len(others) == 1 else rest), (negative, positive)


def classes_of(merging: Merging) -> tuple[Label, ...]:
    """Return the classes, in the order of their first labels."""
    return tuple(dict.fromkeys(name for _, name in merging.class_of))


def merged_codes(merging: Merging, codes: Ints, classes: Sequence[Label]) -> Ints:
    """Return each event's index among the `classes`, given that among the labels."""
    code_of = {name: code for code, name in enumerate(classes)}
    return Coded(merging.labels, codes).recode([code_of[name] for _, name in merging.class_of])


def as_merged(
    column: Column, merging: Merging | None, missing_value: Label | None, *, warns: bool = True
) -> Column:
    """Return new events' truth with each label as the class that it counted as in the tuning.

    It `warns` of labels that the tuning never had.
    """
    if merging is None:
        return column
    known = NameIndex(merging.labels)
    classes = NameIndex(classes_of(merging))
    names = []
    novel = []
    for label in column.coded.labels:
        code = known.find(label)
        is_gap = marks_missing(label, missing_value) or match_key(label) in UNLIKELY_CLASSES
        if code is not None:
            names.append(merging.class_of[code][1])
        elif merging.rest is None or is_gap or classes.find(label) is not None:
            names.append(label)
        else:
            names.append(merging.rest)
            novel.append(label)
    if novel and warns:
        warn(f"the new labels {listing(novel)} were counted among the class {merging.rest!r}.")
    code_of = {name: code for code, name in enumerate(dict.fromkeys(names))}
    coded = Coded(tuple(code_of), column.coded.recode([code_of[name] for name in names]))
    return LabelColumn(coded, column)
