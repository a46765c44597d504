"""The transforms that a policy file can hold."""

from rocfold.transforms.base import SavedTransform
from rocfold.transforms.score_fusion import ScoreFusion

TRANSFORMS: dict[str, type[SavedTransform]] = {ScoreFusion.kind: ScoreFusion}
