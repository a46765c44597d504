"""Where each public name is defined."""

from rocfold.analysis.areas import auc_interval
from rocfold.analysis.assumed import assumed_fusion
from rocfold.analysis.check import check
from rocfold.analysis.compare import compare
from rocfold.analysis.detection.tuning import detections
from rocfold.analysis.error_rates import error_intervals
from rocfold.analysis.evaluate import evaluate
from rocfold.analysis.fuse import fuse, fused_family, fused_roc
from rocfold.analysis.one_system import auc, family, roc
from rocfold.analysis.recommend import recommend
from rocfold.analysis.summaries import auc_mu, auc_one_vs_rest, hand_till, pairwise_roc, vus
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InfeasibleError, InputError, RocfoldWarning
from rocfold.families.public import Family
from rocfold.functionals.public import BayesCost, Functional, functional
from rocfold.functionals.risk import empirical_risk
from rocfold.inputs.decisions import confusion
from rocfold.manifold.approximation import events_needed
from rocfold.manifold.functionals import rank, roc_functional
from rocfold.manifold.gaussian import GaussianModel
from rocfold.manifold.manifold import Manifold
from rocfold.manifold.roc import RocCurve
from rocfold.policies.public import Policy
from rocfold.policy_files.files import load_policy

__all__ = [
    "BayesCost",
    "Confusion",
    "Family",
    "Functional",
    "GaussianModel",
    "InfeasibleError",
    "InputError",
    "Manifold",
    "Policy",
    "RocCurve",
    "RocfoldWarning",
    "assumed_fusion",
    "auc",
    "auc_interval",
    "auc_mu",
    "auc_one_vs_rest",
    "check",
    "compare",
    "confusion",
    "detections",
    "empirical_risk",
    "error_intervals",
    "evaluate",
    "events_needed",
    "family",
    "functional",
    "fuse",
    "fused_family",
    "fused_roc",
    "hand_till",
    "load_policy",
    "pairwise_roc",
    "rank",
    "recommend",
    "roc",
    "roc_functional",
    "vus",
]
