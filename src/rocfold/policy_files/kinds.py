"""The table of the kinds of policy, which loading, saving and exporting all go by."""

from collections.abc import Callable

from rocfold.cascades.cut_policy import CutCascadePolicy
from rocfold.cascades.policy import CascadePolicy
from rocfold.conditional.policy import ByConditionPolicy
from rocfold.detectors.policy import MarkPolicy
from rocfold.families.registry import FAMILIES
from rocfold.families.settings import SettingPolicy
from rocfold.fusion.policy import FusedPolicy
from rocfold.policies.base import FORMAT, BarePolicy, SavedPolicy, with_descendants
from rocfold.policies.mixture import MixturePolicy
from rocfold.policies.transformed import TransformedPolicy
from rocfold.storage.json_fields import Document, Fields

# The kinds besides those of the registered families.
OTHER_KINDS: list[type[SavedPolicy]] = [
    SettingPolicy,
    FusedPolicy,
    MixturePolicy,
    TransformedPolicy,
    CascadePolicy,
    CutCascadePolicy,
    ByConditionPolicy,
    MarkPolicy,
]

# For each earlier format, the function that turns its document into one of the next format.
MIGRATIONS: dict[int, Callable[[Document], Document]] = {}


def policy_kinds() -> dict[str, type[SavedPolicy]]:
    """Return every type of policy that a file can hold, by the name of its kind."""
    of_families = [family.policy_type for family in FAMILIES.values()]
    return {policy_type.kind: policy_type for policy_type in (*of_families, *OTHER_KINDS)}


def load_saved_policy(fields: Fields) -> SavedPolicy:
    """Return the policy of any kind that a document of the current format holds."""
    kinds = policy_kinds()
    policy_type = list(kinds.values())[fields.code("kind", tuple(kinds))]
    return policy_type.load(fields, load_bare_policy)


def load_bare_policy(fields: Fields) -> BarePolicy:
    """Return a policy that is a part of another, and so must decide events."""
    policy = load_saved_policy(fields)
    if not isinstance(policy, BarePolicy):
        raise fields.wrong("kind", "that of a policy for events")
    return policy


def migrated(fields: Fields) -> Fields:
    """Return the document in the current format, from that or any earlier one."""
    formats = (*MIGRATIONS, FORMAT)
    document = fields.document
    for version in range(formats[fields.code("format", formats)], FORMAT):
        document = MIGRATIONS[version](document)
    return Fields(document)


def require_known_kinds(policy: SavedPolicy) -> None:
    """Raise an error if the policy holds a kind that could be written but never read back."""
    kinds = policy_kinds()
    for member in with_descendants(policy):
        if member.kind not in kinds:
            raise TypeError(f"The kind of policy {member.kind!r} is not in the table of kinds.")
