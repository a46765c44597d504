"""The explorer's section of a page: whose policies it offers, and what is said of them."""

from typing import cast

from rocfold.families.public import bare_family
from rocfold.functionals.public import bare_functional
from rocfold.manifold.bare_manifold import BareManifold
from rocfold.points.operating_point import has_budget
from rocfold.policies.public import bare_policy
from rocfold.report.answer import Answer
from rocfold.report.explorer.data import Explorer, explorer_of
from rocfold.report.explorer.offers import Offers, manifold_offers, offers_for_new_events
from rocfold.report.explorer.paying import Paying
from rocfold.report.layout.blocks import Note, Section
from rocfold.report.layout.isolation import Isolator
from rocfold.report.page_manifold import manifold_for_page, manifold_of_rules
from rocfold.report.words import Wording, few
from rocfold.results.base import Result, origin_of
from rocfold.results.evaluation import Evaluation
from rocfold.search.event_family import AnyEventFamily
from rocfold.search.family import AnyFamily

TITLE = "Try other costs and priors"
# At other costs a new run may prefer another system, so the next best are offered too.
_MOST_OTHER_SYSTEMS = 2
_SHARE_OF_OTHERS = 0.25


def explored(
    result: Result, answer: Answer, family: AnyFamily, words: Wording, shown: Isolator
) -> tuple[Section, BareManifold]:
    """Return the section, and the manifold of the advised `family`, which shares its work."""
    origin = origin_of(result)
    goal = origin.goal
    keeps_family = not origin.recipe.arguments.keys().isdisjoint(("family", "effort", "rules"))
    policy = bare_policy(answer.single.policy)
    offers = offers_for_new_events(family, policy, goal, keeps_family, share=1)
    if offers is not None and offers.fitted is not None and offers.rules is not None:
        manifold = manifold_of_rules(offers.fitted, offers.rules)
    else:
        manifold = manifold_for_page(family, answer.single, goal, is_explored=offers is None)
    by_name: dict[str, Offers] = {answer.name: offers or manifold_offers(manifold, goal)}
    for name in _other_systems(result, answer):
        assert isinstance(result, Evaluation)
        other = bare_family(origin.families[name])
        point = result.systems[name]
        policy = bare_policy(point.policy)
        offers = offers_for_new_events(other, policy, goal, keeps_family, _SHARE_OF_OTHERS)
        # Any other family would take many searches.
        if offers is None and other.as_thresholds() is not None:
            offers = manifold_offers(manifold_for_page(other, point, goal), goal)
        if offers is not None:
            by_name[name] = offers
    paying = None if goal.prices is None else Paying(goal.prices, cast(AnyEventFamily, family))
    explorer = explorer_of(list(by_name.values()), answer.point, origin, paying, shown)
    note = Note(_note(result, answer, list(by_name), explorer, words))
    return Section("explorer", TITLE, [note, explorer]), manifold


def _other_systems(result: Result, answer: Answer) -> list[str]:
    """Return the next best systems, if one is advised alone and they have all the same events."""
    if not isinstance(result, Evaluation) or answer.name not in result.systems:
        return []
    if result.systems[answer.name].events < result.events:
        return []
    whole = [name for name in result.ranking if result.systems[name].events == result.events]
    return [name for name in whole if name != answer.name][:_MOST_OTHER_SYSTEMS]


def _note(
    result: Result, answer: Answer, names: list[str], explorer: Explorer, words: Wording
) -> str:
    point = answer.point
    among = f"The page chooses among {explorer.size:,} policies for {few(names)}"
    if explorer.complete:
        sentences = [f"{among}, which include the best on these events for any costs."]
    else:
        sentences = [f"{among}, which were prepared for likely changes."]
    if not bare_functional(result.functional).takes_costs:
        sentences.append(f"The report's goal was {words.measure}, and not a cost.")
    if len(point.limits) > has_budget(point):
        sentences.append("A policy for other costs ignores the limits, and may break them.")
    if point.price is not None:
        sentences.append("Only a new run chooses again which systems to ask, and when.")
    sentences.append(
        "The figures here are on the events used for tuning, as the tuned ones above are, and so "
        "are optimistic."
    )
    return " ".join(sentences)
