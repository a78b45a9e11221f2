"""The search for a learning rate, which goes on past its edge until the best rate is inside it."""

from collections.abc import Mapping

MOST_FURTHER = 4  # rates beyond those that every arm starts with

Scores = Mapping[float, float]  # on validation rows, by rate; `sign` is -1 if lower is better


def best_rate(scores: Scores, sign: int) -> float:
    """Of rates that tie, the one nearest the middle of the search."""
    rates = sorted(scores)
    middle = (len(rates) - 1) / 2
    return max(rates, key=lambda rate: (sign * scores[rate], -abs(rates.index(rate) - middle)))


def is_at_edge(scores: Scores, sign: int) -> bool:
    """Then a better rate may lie outside. A single rate is always at the edge."""
    return best_rate(scores, sign) in (min(scores), max(scores))


def further_rate(scores: Scores, sign: int) -> float | None:
    """One more step of the same size past the edge, or None if there is no need or no step."""
    if len(scores) < 2 or not is_at_edge(scores, sign):
        return None
    edge, inside, *_ = sorted(scores, reverse=best_rate(scores, sign) == max(scores))
    return float(f"{edge * edge / inside:.2g}")
