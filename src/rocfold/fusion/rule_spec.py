"""How a rule that users ask for by name declares itself, and what they get for that name."""

from collections.abc import Callable
from dataclasses import dataclass

from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.fusion.ensemble import Ensemble
from rocfold.fusion.family import FusedFamily
from rocfold.fusion.rules.base import Rule
from rocfold.fusion.rules.boolean import BooleanRule

# The labels that each system gives.
LabelSets = list[tuple[Label, ...]]


@dataclass(frozen=True)
class RuleSpec:
    """A rule, or a few of one kind, with the family that searches under it."""

    # The entry of `registry.RULE_NAMES` that says how simple it is.
    group: str
    name: str
    family: type[FusedFamily]
    # There are none if the family fits its rule to the events.
    rules: tuple[Rule, ...] = ()
    # Its one rule, if that is a Boolean rule over two systems.
    boolean_rule: BooleanRule | None = None
    # Whether `fuse` may set aside the best policy on its events for one that suits new ones.
    aims_at_new_events: bool = False

    def build(self, ensemble: Ensemble) -> FusedFamily:
        """Return the family in which `fuse` searches under this rule."""
        return self.family(ensemble, self.name, self.rules)

    def build_whole(self, ensemble: Ensemble) -> FusedFamily:
        """Return the family of all its policies, with no system left out to suit new events."""
        return self.family.whole(ensemble, self.name, self.rules)


@dataclass(frozen=True)
class FusionShape:
    """All that a rule needs to know: each system's labels, and the classes and decisions."""

    label_sets: LabelSets
    axes: Axes

    @property
    def system_count(self) -> int:
        """How many systems are fused."""
        return len(self.label_sets)

    @property
    def has_shared_labels(self) -> bool:
        """Whether every system's labels are the decisions themselves."""
        return all(labels == self.axes.decisions for labels in self.label_sets)

    @property
    def is_boolean(self) -> bool:
        """Whether there are two two-class systems, so that every rule is a Boolean one."""
        return self.has_shared_labels and self.system_count == 2 and self.axes.shape == (2, 2)

    def positive(self, needed_by: str) -> int:
        """Return the code of the positive decision, for the rule of this name."""
        _, positive_class = self.axes.sides_or_order(needed_by)
        return self.axes.decisions.index(positive_class)


@dataclass(frozen=True)
class RuleRequest:
    """A user's request for a named rule, as `name` or as `name=argument`."""

    name: str
    shape: FusionShape
    argument: str = ""

    def unmet(self, need: str) -> InputError:
        """Return the error which says that the rule needs this."""
        return InputError(
            f"The rule {self.name!r} needs {need}. The rule 'table' fits any systems."
        )


# It raises an `InputError` if the systems lack something that the requested rule needs.
Need = Callable[[RuleRequest], None]


@dataclass(frozen=True)
class NamedRule:
    """An entry in the table of rules, which is in `registry`."""

    name: str
    # They are checked in this order, before `build` is called.
    needs: tuple[Need, ...]
    # It may return several specs, or those of other rules that come to the same thing.
    build: Callable[[RuleRequest], list[RuleSpec]]
    # A regular expression for any further names that it answers to.
    pattern: str | None = None
    # Whether it can be asked for as `name=argument`.
    takes_argument: bool = False
    # One use of its pattern or its argument, for the message that lists the rules.
    example: str | None = None


def fitted_by(family: type[FusedFamily]) -> Callable[[RuleRequest], list[RuleSpec]]:
    """Return the `build` of a named rule that this family fits to the events."""

    def build(request: RuleRequest) -> list[RuleSpec]:
        return [RuleSpec(group=request.name, name=request.name, family=family)]

    return build


def needs_shared_labels(request: RuleRequest) -> None:
    """Require that every system's labels are the decisions."""
    if not request.shape.has_shared_labels:
        raise request.unmet("systems whose labels are the classes")


def needs_two_classes(request: RuleRequest) -> None:
    """Require two classes and two decisions."""
    if request.shape.axes.shape != (2, 2):
        raise request.unmet("two classes and two decisions")


def needs_positive_class(request: RuleRequest) -> None:
    """Require a class that can be taken as the positive one."""
    request.shape.positive(request.name)


def needs_two_systems(request: RuleRequest) -> None:
    """Require exactly two systems."""
    count = request.shape.system_count
    if count != 2:
        raise request.unmet(f"exactly two systems, not {count}; pick them with `system=`")


def needs_reject_decision(request: RuleRequest) -> None:
    """Require a decision that is no class."""
    if not request.shape.axes.extra:
        raise request.unmet("the decision that `reject=` adds")


# What any rule needs if it reads each system's label as an alarm or none.
NEEDS_OF_ALARMS = (needs_shared_labels, needs_two_classes, needs_positive_class)
