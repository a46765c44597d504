"""The fusion of detectors: from each one's marks to one list of marks, scored by probability."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rocfold.core.arrays import Floats
from rocfold.core.marks import Marks
from rocfold.core.systems import CLASS_SCORES, SCORE, Source
from rocfold.detectors.calibration import Calibration
from rocfold.detectors.clusters import Clusters, gather
from rocfold.storage.json_fields import Document, Fields
from rocfold.transforms.score_fusion import ScoreFusion

# The classes of a cluster, as the fusion of scores sees it.
OUTCOMES = ("false alarm", "hit")
# Equal clusters then get equal scores, here and in an export.
_DECIMALS = 12


@dataclass(frozen=True, eq=False)
class DetectorFusion:
    """Each detector's calibration, and the fusion of scores that judges a cluster's evidence.

    Points join a cluster that is within `reach`. Boxes go by their overlap.
    """

    calibrations: tuple[Calibration, ...]
    reach: float
    scores: ScoreFusion

    def __call__(self, detectors: Sequence[Marks]) -> Marks:
        """Return a mark for each cluster, whose score is its probability of being a hit."""
        calibrated = [
            replace(marks, scores=calibration(marks.scores, marks.classes))
            for marks, calibration in zip(detectors, self.calibrations, strict=True)
        ]
        clusters = gather(calibrated, self.reach)
        return clusters.scored(hit_chances(self.scores, clusters))

    def document(self) -> Document:
        """Return its saved form."""
        return {
            "calibrations": [calibration.document() for calibration in self.calibrations],
            "reach": self.reach,
            "scores": self.scores.parameters(),
        }

    @staticmethod
    def load(fields: Fields, detector_count: int, class_count: int) -> "DetectorFusion":
        """Return the fusion that `document` wrote."""
        entries = fields.get("calibrations", list)
        if len(entries) != detector_count:
            raise fields.wrong("calibrations", "one for each detector")
        if fields.number("reach") <= 0:
            raise fields.wrong("reach", "above zero")
        output = Source("", CLASS_SCORES, OUTCOMES)
        scores = ScoreFusion.from_fields(
            fields.part("scores"), evidence_sources(detector_count), output
        )
        if not scores.takes_gaps:
            raise fields.part("scores").wrong("fallback", "the weights for missing detectors")
        calibrations = tuple(Calibration.load(Fields(entry), class_count) for entry in entries)
        return DetectorFusion(calibrations, fields.number("reach"), scores)


def evidence_sources(detector_count: int) -> tuple[Source, ...]:
    """Return the rows of a cluster's evidence, as systems."""
    detectors = [f"detector {index}" for index in range(detector_count)]
    return tuple(Source(name, SCORE) for name in (*detectors, "agreement", "crowding"))


def hit_chances(scores: ScoreFusion, clusters: Clusters) -> Floats:
    """Return each cluster's probability of being a hit."""
    return scores(list(clusters.evidence))[:, 1].round(_DECIMALS)
