"""Seeded choices of rows, by position. A stratum is whatever should stay in proportion."""

import random
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate


def _shuffled_strata(strata: Sequence[object], seed: int) -> list[list[int]]:
    members: dict[object, list[int]] = {}
    for position, stratum in enumerate(strata):
        members.setdefault(stratum, []).append(position)
    generator = random.Random(seed)
    shuffled = list(members.values())
    for positions in [*shuffled, shuffled]:
        generator.shuffle(positions)  # type: ignore[arg-type]
    return shuffled


def stratified_order(strata: Sequence[object], seed: int) -> list[int]:
    """All positions: one of each stratum first, and from there on every prefix in proportion."""
    ranked = [
        ((rank + 0.5) / len(positions) if rank else 0.0, turn, position)
        for turn, positions in enumerate(_shuffled_strata(strata, seed))
        for rank, position in enumerate(positions)
    ]
    return [position for _, _, position in sorted(ranked)]


def held_out_rows(
    strata: Sequence[object], texts: Sequence[object], share: float, seed: int
) -> set[int]:
    """`share` of the positions, and of each stratum. Equal texts go together, and every stratum
    keeps one position for training."""
    twins: dict[object, list[int]] = {}
    for position, text in enumerate(texts):
        twins.setdefault(text, []).append(position)
    ranked = []
    for turn, positions in enumerate(_shuffled_strata(strata, seed)):
        units = [unit for position in positions if (unit := twins[texts[position]])[0] == position]
        total, ends = sum(map(len, units)), accumulate(map(len, units))
        ranked += [
            ((end - len(unit) / 2) / total, turn, unit)
            for unit, end in zip(units, ends, strict=True)
        ]
    left, wanted = Counter(strata), max(1, round(share * len(strata)))

    def can_be_spared(unit: list[int]) -> bool:
        taken = Counter(strata[position] for position in unit)
        return all(left[stratum] > count for stratum, count in taken.items())

    held: set[int] = set()
    for *_, unit in sorted(ranked):
        if len(held) + len(unit) <= wanted and can_be_spared(unit):
            held.update(unit)
            left.subtract(strata[position] for position in unit)
    if held:
        return held
    smallest = sorted(twins.values(), key=len)  # each is larger than the share
    return next((set(unit) for unit in smallest if can_be_spared(unit)), held)


def held_out_groups(
    groups: Sequence[str | None], texts: Sequence[object], share: float, seed: int
) -> set[int]:
    """Whole groups, as near to `share` of the positions as they come. None is no group."""
    wanted = share * len(groups)
    held: set[int] = set()
    for positions in _shuffled_strata(_linked(groups, texts), seed)[:-1]:
        if not held or len(held) + len(positions) / 2 <= wanted:
            held.update(positions)
    return held


def _linked(*keyings: Sequence[object]) -> list[int]:
    """One number for all the positions that a chain of equal keys joins. None joins nothing."""
    leaders = list(range(len(keyings[0])))

    def leader(position: int) -> int:
        while leaders[position] != position:
            leaders[position] = position = leaders[leaders[position]]
        return position

    for keys in keyings:
        firsts: dict[object, int] = {}
        for position, key in enumerate(keys):
            if key is not None:
                leaders[leader(position)] = leader(firsts.setdefault(key, position))
    return list(map(leader, range(len(leaders))))


def quantile_bins(values: Sequence[float]) -> list[int]:
    """Strata for numbers: up to ten ranges with equally many values."""
    count = max(1, min(10, len(values) // 10))
    ordered = sorted(values)
    edges = [ordered[len(ordered) * step // count] for step in range(1, count)]
    return [bisect_right(edges, value) for value in values]
