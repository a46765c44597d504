"""Made-up images and detectors, whose false alarms crowd into a few images or sequences."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

_IMAGE_SIDE = 1000
_BOX_COLUMNS = ("x", "y", "w", "h")


class Survey(NamedTuple):
    """Tables of the targets, of each detector's marks by its name, and of the images."""

    truth: dict
    marks: dict
    images: dict


@dataclass(frozen=True)
class SceneWorld:
    """`targets` and `clutter` are means per image.

    An image's clutter, and a sequence's, is gamma-distributed with the shape `evenness`. At 0.1, a
    tenth of the images has four fifths of the false alarms.
    """

    name: str
    images: int = 300
    classes: int = 1
    targets: float = 2.0
    clutter: float = 3.0
    evenness: float = 0.1
    sequence_length: int = 1
    # For each detector, how far a hit's logit stands above a false alarm's.
    signals: tuple = (2.5,)
    # Whether a further detector only repeats the first, with noise added to its scores.
    has_echo: bool = False
    # How far the classes' scores are biased, each in its own way.
    bias: float = 0.7

    @property
    def group(self):
        return "sequence" if self.sequence_length > 1 else None

    @property
    def shares(self):
        shares = 1 / np.arange(1, self.classes + 1)
        return shares / shares.sum()

    def with_images(self, images):
        return replace(self, images=images)

    def draw(self, rng):
        sequences = np.arange(self.images) // self.sequence_length
        busy = rng.gamma(self.evenness, 1 / self.evenness, sequences[-1] + 1)[sequences]
        haze = 0.5 * rng.normal(size=sequences[-1] + 1)[sequences]
        targets = self._things(rng, rng.poisson(self.targets, self.images))
        clutter = self._things(rng, rng.poisson(self.clutter * busy / 2))
        marks = {}
        for index, signal in enumerate(self.signals):
            # Half of a detector's false alarms are on clutter that the others may mark too.
            own_clutter = self._things(rng, rng.poisson(self.clutter * busy * 0.7))
            seen = [
                _seen(rng, targets, 0.93, signal + haze[targets["image"]]),
                _seen(rng, clutter, 0.6, 0.0),
                _seen(rng, own_clutter, 1.0, 0.0),
            ]
            marks["abcd"[index]] = self._as_marks(seen, index)
        if self.has_echo:
            noise = rng.uniform(0.6, 1, len(marks["a"]["score"]))
            marks["echo"] = marks["a"] | {"score": marks["a"]["score"] * noise}
        del targets["ease"]
        images = {"image": np.arange(self.images), "sequence": sequences, "site": sequences % 3}
        return Survey(targets, marks, images)

    def _things(self, rng, counts):
        size = counts.sum()
        sizes = rng.uniform(20, 60, (2, size))
        corners = rng.uniform(0, _IMAGE_SIDE - sizes)
        return {
            "image": np.repeat(np.arange(self.images), counts),
            "class": rng.choice(self.classes, size, p=self.shares),
            **dict(zip(_BOX_COLUMNS, [*corners, *sizes])),
            "ease": 0.6 * rng.normal(size=size),
        }

    def _as_marks(self, parts, detector):
        marks = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        biases = self.bias * np.random.default_rng(detector).normal(size=self.classes)
        logits = marks.pop("logit") + biases[marks["class"]] - 2
        return marks | {"score": 1 / (1 + np.exp(-logits))}


def _seen(rng, things, chance, signal):
    """Return marks near some of the things."""
    size = len(things["image"])
    marks = {key: things[key] for key in ("image", "class")}
    for key in _BOX_COLUMNS:
        marks[key] = things[key] + 0.06 * things["w" if key in "xw" else "h"] * rng.normal(
            size=size
        )
    marks["logit"] = signal + things["ease"] + 0.8 * rng.normal(size=size)
    is_seen = rng.random(size) < chance
    return {key: cells[is_seen] for key, cells in marks.items()}


CLUSTERED = SceneWorld("300 images, clustered")
EVEN = SceneWorld("300 images, even", evenness=50)
FEW_IMAGES = SceneWorld("60 images, clustered", images=60)
VERY_CLUSTERED = SceneWorld("1,000 images, very clustered", images=1000, evenness=0.02)
SEQUENCES = SceneWorld("15 sequences of 20", evenness=1, sequence_length=20)
RARE_CLASSES = SceneWorld("300 images, 10 classes", classes=10)
SCENE_WORLDS = (EVEN, CLUSTERED, FEW_IMAGES, VERY_CLUSTERED, SEQUENCES, RARE_CLASSES)
