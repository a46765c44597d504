"""The family of all the rules that can follow one cascade's stages."""

from typing import ClassVar

from rocfold.cascades.policy import CascadePolicy
from rocfold.families.fitted.family import FittedFamily
from rocfold.policies.transformed import TransformedPolicy


class CascadeFamily(FittedFamily):
    """Its policies all ask the same systems about the same events, and so have one price."""

    kind = "cascade"
    policy_type: ClassVar[type[TransformedPolicy]] = CascadePolicy
