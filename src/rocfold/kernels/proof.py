"""Branch and bound for the offsets t of least total loss under argmax(score + t).

A node is a region: `region[i, j]` is a strict upper bound on t[i] − t[j], and the bounds are closed
under shortest paths. An event is settled in a region if all of its possible decisions there have
the same loss, and is otherwise open. A node keeps its open events as the first `counts[node]`
entries of `events`, and a node with none is a leaf.

The bound sets each open event's cheapest possible decision against one rival. If the rival beats
it, the event loses at least its second cheapest loss. That depends on one difference of offsets
alone, so the events of each pair are minimised together, over buckets of that difference. The pair
of decisions i < j has the index i × width + j.

A node is split on the pair with the most loss at stake, at the tie of its median event: in one
child the pair's first decision beats the second for that event, and in the other it loses.

A decision counts as possible only if it can win by more than rounding error, so that equal ratios
of probabilities stay one tie after a logarithm. `error_floor` and `scale` are as in
`kernels.argmax`, and an event loses `weights[event] * table[rows[event], decision]`.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, inner_kernel, kernel

# The relative error allowed for a score: four units in the last place.
_ROUNDING = 4 * 2.0**-52
# A node this close to the best loss cannot beat it by more than the error of a long sum.
CLOSE_ENOUGH = 1 - 2e-11
_MOST_BUCKETS = 256
# The buckets reach this many times `scale` to each side of the likeliest difference.
_BUCKET_REACH = 3
# Buckets per unit of difference are capped, to stay finite in a very narrow region.
_HIGHEST_DENSITY = 1e300
_MEDIAN_SAMPLE = 15

# The columns of `bucket_losses`: the least that a bucket's events lose if the pair's first decision
# beats the second, if the second beats the first, and if it could go either way.
_FIRST_WINS = 0
_SECOND_WINS = 1
_EITHER_WINS = 2


@inner_kernel
def _rounding_error(score: float, error_floor: float) -> float:
    return 0.0 if score == -np.inf else _ROUNDING * (abs(score) + error_floor / 2)


@inner_kernel
def _lead(scores: Floats, event: int, winner: int, loser: int, error_floor: float) -> float:
    """Return how far the winner's score is above the loser's, less both rounding errors."""
    winner_score = scores[event, winner]
    loser_score = scores[event, loser]
    winner_low = winner_score - _rounding_error(winner_score, error_floor)
    loser_high = loser_score + _rounding_error(loser_score, error_floor)
    return float(winner_low - loser_high)


@inner_kernel
def _nearest_inside(region: Floats, target: Floats, point: Floats) -> None:
    """Fill `point` with offsets near `target` that lie in the region or on its boundary.

    The first offset is zero, and each of the others is clipped to what the earlier ones allow.
    """
    point[0] = 0.0
    for decision in range(1, len(point)):
        offset = target[decision] - target[0]
        for other in range(decision):
            offset = max(offset, point[other] - region[other, decision])
            offset = min(offset, point[other] + region[decision, other])
        point[decision] = offset


@inner_kernel
def _assess(
    scores: Floats,
    rows: Ints,
    table: Floats,
    weights: Floats,
    error_floor: float,
    region: Floats,
    point: Floats,
    events: Ints,
    count: int,
    pairs: Ints,
    origins: Floats,
    densities: Floats,
    bucket_losses: Floats,
    buckets: int,
    stakes: Floats,
) -> tuple[int, float]:
    """Return how many of `events[:count]` are open in the region, and the loss of the rest.

    The open events are swapped to the front, and `pairs` gets the pair of each. Their losses are
    added to `bucket_losses`, where each pair has `buckets` rows; these start at the difference
    `origins[pair]`, with `densities[pair]` of them to a unit. `stakes[pair]` gains the spread
    between each event's worst and best loss. `point` is a likely set of offsets in the region.
    """
    width = len(point)
    low = np.empty(width)
    high = np.empty(width)
    is_possible = np.empty(width, dtype=np.bool_)
    still_open = 0
    settled_loss = 0.0
    for place in range(count):
        event = events[place]
        row = rows[event]
        for decision in range(width):
            score = scores[event, decision]
            error = _rounding_error(score, error_floor)
            low[decision] = score - error
            high[decision] = score + error

        # Find the decisions that can win somewhere in the region, and the range of their losses.
        cheapest = -1
        least = np.inf
        second_least = np.inf
        most = -np.inf
        for decision in range(width):
            can_win = True
            for other in range(width):
                best_lead = (low[decision] - high[other]) + region[decision, other]
                can_win &= (other == decision) | (best_lead > 0)
            is_possible[decision] = can_win
            if can_win:
                loss = table[row, decision]
                second_least = min(second_least, max(least, loss))
                most = max(most, loss)
                if loss < least:
                    cheapest = decision
                    least = loss
        if most <= least:
            # With no possible decision, the whole region is one of this event's ties. The loss is
            # then infinite, which rules the region out.
            settled_loss += weights[event] * least
            continue

        # The rival is the other possible decision that is strongest at `point`.
        rival = -1
        strongest = -np.inf
        for decision in range(width):
            if (
                is_possible[decision]
                and decision != cheapest
                and (rival < 0 or high[decision] + point[decision] > strongest)
            ):
                rival = decision
                strongest = high[decision] + point[decision]

        # The event goes in the bucket of the difference of offsets at which the two tie.
        first = min(cheapest, rival)
        second = max(cheapest, rival)
        pair = first * width + second
        position = (scores[event, second] - scores[event, first] - origins[pair]) * densities[pair]
        slot = pair * buckets + int(min(max(position, 0.0), buckets - 1.0))
        if_first_wins = least if first == cheapest else second_least
        bucket_losses[slot, _FIRST_WINS] += weights[event] * if_first_wins
        if_second_wins = second_least if first == cheapest else least
        bucket_losses[slot, _SECOND_WINS] += weights[event] * if_second_wins
        bucket_losses[slot, _EITHER_WINS] += weights[event] * least
        stakes[pair] += weights[event] * (most - least)

        # A swap keeps the settled events in the parent's part of the list, for the node's sibling.
        events[place], events[still_open] = events[still_open], event
        pairs[still_open] = pair
        still_open += 1
    return still_open, settled_loss


@inner_kernel
def _least_over_buckets(bucket_losses: Floats, start: int, buckets: int) -> tuple[float, int]:
    """Return a lower bound on the loss of one pair's events, and the bucket that gives it.

    The pair's buckets begin at row `start`. With the difference of offsets in one bucket, the
    events in lower buckets go to the pair's first decision, and those in higher ones to its second.
    """
    least = np.inf
    best_bucket = 0
    loss_below = 0.0
    for bucket in range(buckets):
        # For the best difference so far, this bucket is a higher one.
        least += bucket_losses[start + bucket, _SECOND_WINS]
        loss_here = loss_below + bucket_losses[start + bucket, _EITHER_WINS]
        if loss_here < least:
            least = loss_here
            best_bucket = bucket
        loss_below += bucket_losses[start + bucket, _FIRST_WINS]
    return least, best_bucket


@inner_kernel
def _median_event(
    scores: Floats, events: Ints, pairs: Ints, count: int, first: int, second: int
) -> int:
    """Return the median, by the difference of their scores, of a sample of a pair's open events."""
    pair = first * scores.shape[1] + second
    members = 0
    for place in range(count):
        members += pairs[place] == pair
    differences = np.empty(_MEDIAN_SAMPLE)
    sample = np.empty(_MEDIAN_SAMPLE, dtype=np.int64)
    stride = members // _MEDIAN_SAMPLE + 1
    seen = 0
    taken = 0
    for place in range(count):
        if pairs[place] == pair:
            if seen == taken * stride:
                # The sample is kept sorted, by insertion.
                difference = scores[events[place], second] - scores[events[place], first]
                slot = taken
                while slot > 0 and differences[slot - 1] > difference:
                    differences[slot] = differences[slot - 1]
                    sample[slot] = sample[slot - 1]
                    slot -= 1
                differences[slot] = difference
                sample[slot] = events[place]
                taken += 1
            seen += 1
    return int(sample[taken // 2])


@inner_kernel
def _narrow(region: Floats, loser: int, winner: int, lead: float, narrowed: Floats) -> None:
    """Fill `narrowed` with the part of the region in which t[loser] − t[winner] < lead.

    Every other bound is tightened by the path through the new one.
    """
    for i in range(len(region)):
        for j in range(len(region)):
            if i == j:
                bound = region[i, j]
            else:
                bound = min(region[i, j], region[i, loser] + lead + region[winner, j])
            narrowed[i, j] = bound


@kernel
def explore(
    scores: Floats,
    rows: Ints,
    table: Floats,
    weights: Floats,
    error_floor: float,
    scale: float,
    target: Floats,
    events: Ints,
    pairs: Ints,
    regions: Floats,
    counts: Ints,
    settled_losses: Floats,
    bounds: Floats,
    depth: int,
    best_loss: float,
    best_region: Floats,
    allowance: int,
) -> tuple[int, float, int]:
    """Work down the stack of nodes, depth first. Return its depth, the best loss and the work done.

    The stack is the first `depth` entries of `regions`, `counts`, `settled_losses` and `bounds`:
    each node's region, number of open events, loss of the other events, and lower bound. The search
    stops when the stack is empty or full, or when the work reaches `allowance`; another call then
    carries on from there.

    A leaf that beats `best_loss` is copied to `best_region`. `target` is a good set of offsets, to
    aim by, and `pairs` is scratch space with an entry per event.
    """
    width = scores.shape[1]
    work = 0
    region = np.empty((width, width))
    point = np.empty(width)
    origins = np.empty(width**2)
    densities = np.empty(width**2)
    stakes = np.empty(width**2)
    bucket_losses = np.empty((width**2 * _MOST_BUCKETS, 3))
    while 0 < depth < len(counts) and work < allowance:
        # Pop a node. Its region is copied, because a child will take its place on the stack.
        depth -= 1
        if bounds[depth] >= best_loss * CLOSE_ENOUGH:
            continue
        count = counts[depth]
        work += (count + 2 * width) * width
        # A pair gets about two buckets for each of its events, as there are width² / 2 pairs.
        buckets = min(_MOST_BUCKETS, 4 * count // width**2 + 1)
        for i in range(width):
            for j in range(width):
                region[i, j] = regions[depth, i, j]

        # Lay out each pair's empty buckets around its likeliest difference.
        _nearest_inside(region, target, point)
        for i in range(width):
            for j in range(i + 1, width):
                pair = i * width + j
                likeliest = point[i] - point[j]
                origins[pair] = max(-region[j, i], likeliest - _BUCKET_REACH * scale)
                span = min(region[i, j], likeliest + _BUCKET_REACH * scale) - origins[pair]
                densities[pair] = min(buckets / span, _HIGHEST_DENSITY) if span > 0 else 0.0
                stakes[pair] = 0.0
                for slot in range(pair * buckets, (pair + 1) * buckets):
                    bucket_losses[slot, _FIRST_WINS] = 0.0
                    bucket_losses[slot, _SECOND_WINS] = 0.0
                    bucket_losses[slot, _EITHER_WINS] = 0.0
        count, settled_loss = _assess(
            scores=scores,
            rows=rows,
            table=table,
            weights=weights,
            error_floor=error_floor,
            region=region,
            point=point,
            events=events,
            count=count,
            pairs=pairs,
            origins=origins,
            densities=densities,
            bucket_losses=bucket_losses,
            buckets=buckets,
            stakes=stakes,
        )
        settled_loss += settled_losses[depth]

        # Add up the bound, and note the pair (first, second) with the most at stake.
        bound = settled_loss
        first = 0
        second = 0
        largest_stake = -1.0
        best_bucket = 0
        for i in range(width):
            for j in range(i + 1, width):
                pair = i * width + j
                if stakes[pair] > 0:
                    least, bucket = _least_over_buckets(bucket_losses, pair * buckets, buckets)
                    bound += least
                    if stakes[pair] > largest_stake:
                        first = i
                        second = j
                        largest_stake = stakes[pair]
                        best_bucket = bucket
        bound = max(bound, bounds[depth])
        if bound >= best_loss * CLOSE_ENOUGH:
            continue
        if largest_stake < 0:
            # Nothing is at stake, so this is a leaf. Narrowing by an infinite lead copies it.
            best_loss = settled_loss
            _narrow(region, 0, 0, np.inf, best_region)
            continue

        # Push both children. The side on which this pair did best goes on top, to be searched
        # first, so `winner` begins as the decision that wins on the other side.
        event = _median_event(scores, events, pairs, count, first, second)
        pair = first * width + second
        position = (scores[event, second] - scores[event, first] - origins[pair]) * densities[pair]
        winner, loser = (second, first) if best_bucket + 0.5 > position else (first, second)
        for _ in range(2):
            lead = _lead(scores, event, winner, loser, error_floor)
            _narrow(region, loser, winner, lead, regions[depth])
            counts[depth] = count
            settled_losses[depth] = settled_loss
            bounds[depth] = bound
            winner, loser = loser, winner
            depth += 1
    return depth, best_loss, work
