"""Best operating points, error trade-offs and classifier fusion for any number of classes.

The names below are the whole public interface; every module under this one is private.
"""

from rocfold.analysis.evaluate import evaluate
from rocfold.analysis.fuse import fuse
from rocfold.analysis.one_system import auc, family, roc
from rocfold.analysis.results import Evaluation, Fusion
from rocfold.core.confusion import Confusion, confusion
from rocfold.core.errors import InputError, RocfoldWarning
from rocfold.core.functionals.base import Functional
from rocfold.core.functionals.costs import BayesCost
from rocfold.core.functionals.registry import functional
from rocfold.core.risk import empirical_risk
from rocfold.families.base import Family
from rocfold.families.point import OperatingPoint
from rocfold.families.policy import Policy
from rocfold.io.policy_files import load_policy
from rocfold.manifold.roc import RocCurve

__all__ = [
    "BayesCost",
    "Confusion",
    "Evaluation",
    "Family",
    "Functional",
    "Fusion",
    "InputError",
    "OperatingPoint",
    "Policy",
    "RocCurve",
    "RocfoldWarning",
    "auc",
    "confusion",
    "empirical_risk",
    "evaluate",
    "family",
    "functional",
    "fuse",
    "load_policy",
    "roc",
]
