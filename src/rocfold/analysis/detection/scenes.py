"""From joined files to the images that are judged, with their groups, areas and conditions."""

import numpy as np

from rocfold.core.errors import InputError
from rocfold.core.marks import Scenes, Targets
from rocfold.marks.joining import Joined
from rocfold.study import parsers

DEFAULT_IOU = 0.5


def scenes_of(joined: Joined, iou: float | None, area: object, group: object, by: object) -> Scenes:
    """Return the images. `area`, `group` and `by` name their fields, or are None."""
    for option, given in (("area", [area]), ("group", [group]), ("by", parsers.items(by))):
        if not all(isinstance(name, str | None) for name in given):
            raise InputError(
                f"For detections, `{option}=` names a field of the images. A table in `images=` "
                "can add one."
            )
    catalogue = joined.catalogue
    count = len(catalogue.images)
    fields = parsers.names(by)
    return Scenes(
        labels=joined.classes.labels,
        targets=_no_targets(joined) if joined.targets is None else joined.targets,
        iou=DEFAULT_IOU if iou is None else iou,
        areas=np.ones(count) if area is None else catalogue.areas(str(area)),
        groups=np.arange(count) if group is None else catalogue.groups(str(group)),
        included=np.ones(count, np.bool_),
        conditions=catalogue.conditions(fields) if fields else None,
    )


def _no_targets(joined: Joined) -> Targets:
    none = next(iter(joined.marks.values())).take(np.zeros(0, np.int64))
    return Targets(none.images, none.classes, none.places, np.zeros(0, np.bool_), np.zeros(0))


def unlisted_images(joined: Joined) -> list[str]:
    """Return a warning if the truth seems to leave out its images without targets."""
    catalogue = joined.catalogue
    targets = joined.targets
    if targets is None or catalogue.is_complete:
        return []
    if len(np.unique(targets.images)) < len(catalogue.images):
        return []
    return [
        f"all {len(catalogue.images):,} images of the truth have targets. If there are others, "
        "list every image in `images=`: they count in the rate of false alarms."
    ]
