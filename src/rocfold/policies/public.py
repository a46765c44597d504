"""The policy that users hold, and the way between it and the bare one."""

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rocfold.core.aliases import PathLike, ScoresLike, SeedLike
from rocfold.core.arguments import read_seed
from rocfold.core.arrays import Cells
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.policies.base import FORMAT, BarePolicy, Predictions, SavedPolicy, asked_for
from rocfold.storage.json_fields import Document


@dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """A rule that decides one of `decisions` for each event. `str(policy)` says it in words.

    Each `kind` has attributes of its own, such as `threshold`, `cuts` or `multipliers`.
    `tuned_for` records the functional, costs and priors that it was chosen for, and the rates
    to expect.
    """

    _bare: SavedPolicy
    decisions: tuple[Label, ...] = field(init=False)
    tuned_for: Document | None = field(default=None, kw_only=True)
    # The files that it was tuned on, which it must not be written over.
    _input_files: tuple[Path, ...] = field(default=(), kw_only=True)
    # The file that it was loaded from, which it may be saved over but not exported over.
    _loaded_from: tuple[Path, ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        publish = functools.partial(public_policy, input_files=self._input_files)
        vars(self).update(self._bare.attributes(publish), decisions=self._bare.decisions)

    if TYPE_CHECKING:
        # The attributes of its kind.
        def __getattr__(self, name: str) -> Any: ...

    @property
    def kind(self) -> str:
        """The name of its kind, such as "threshold" or "fusion"."""
        return self._bare.kind

    def predict(self, scores: ScoresLike | None) -> Any:
        """Return the decision for one event, or an array of decisions for many.

        Frames and dicts are matched by name; a bare array follows the order of the labels. A
        fusion needs a frame, or a dict by system name, and falls back on its other systems where
        a score is None or NaN.
        """
        return _as_labels(bare_policy(self).predict_codes(scores), self.decisions)

    def asked(self, systems: ScoresLike | None) -> dict[str, Any]:
        """Return, for each system's name, whether each event asks it.

        `systems` is whatever `predict` takes. A cascade needs a system only where it asks it, and
        in a dict that may be a function: of no arguments, or of the rows that it is asked about.
        """
        predictions = bare_policy(self).seeded(0).predict_codes(systems)
        priced = (self.tuned_for or {}).get("prices") or ()
        asked = {str(name): np.zeros(len(predictions.codes), dtype=np.bool_) for name in priced}
        asked |= asked_for(bare_policy(self), predictions)
        if predictions.is_one_event:
            return {name: bool(asks[0]) for name, asks in asked.items()}
        return asked

    def save(self, path: PathLike) -> None:
        """Write the policy as JSON, which `rf.load_policy` and `rocfold apply` read."""
        from rocfold.policy_files.files import save_policy

        save_policy(self, path, self._input_files)

    def export(self, path: PathLike) -> None:
        """Write the policy as a Python file whose `predict` needs only the standard library."""
        from rocfold.policy_files.export import export_policy

        export_policy(self, path, self._input_files + self._loaded_from)

    def to_dict(self) -> Document:
        """Return the policy file's content."""
        document = {"format": FORMAT, **self._bare.document()}
        if self.tuned_for is not None:
            document["tuned_for"] = self.tuned_for
        return document

    def __str__(self) -> str:
        return str(self._bare)

    def __repr__(self) -> str:
        return repr(self._bare)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Policy) and self._bare == saved_policy(other)

    def __hash__(self) -> int:
        return hash(self._bare)


@dataclass(frozen=True, eq=False, repr=False)
class RandomPolicy(Policy):
    """A policy that draws at random for each event."""

    def predict(self, scores: ScoresLike | None, *, rng: SeedLike = None) -> Any:
        """Return the decisions, as any policy does. Without `rng`, they vary from call to call."""
        seeded = bare_policy(self).seeded(read_seed(rng))
        return _as_labels(seeded.predict_codes(scores), self.decisions)


def public_policy(
    bare: BarePolicy, tuned_for: Document | None = None, input_files: tuple[Path, ...] = ()
) -> Policy:
    """Return the policy as users hold it."""
    policy_type = RandomPolicy if bare.is_random else Policy
    return policy_type(bare, tuned_for=tuned_for, _input_files=input_files)


def saved_policy(policy: Policy) -> SavedPolicy:
    """Return what is inside a user's policy, of whatever kind."""
    return policy._bare  # noqa: SLF001


def bare_policy(policy: Policy) -> BarePolicy:
    """Return the rule inside a user's policy, which must be one that decides events."""
    saved = saved_policy(policy)
    if not isinstance(saved, BarePolicy):
        raise InputError(
            "This policy keeps a detector's marks, and decides no events. Use its predict, or "
            "rocfold apply or check on files of marks."
        )
    return saved


def has_prices(policy: Policy) -> bool:
    """Return whether it matters which systems the policy asks."""
    return bare_policy(policy).asks_in_turn or "prices" in (policy.tuned_for or {})


def _as_labels(predictions: Predictions, decisions: tuple[Label, ...]) -> Label | Cells:
    if predictions.is_one_event:
        return decisions[int(predictions.codes[0])]
    # NumPy would turn numbers into text if they were mixed with it.
    have_one_type = len({type(decision) for decision in decisions}) == 1
    return np.array(decisions, dtype=None if have_one_type else object)[predictions.codes]
