"""What `nearest_among` and `self_similarity` give once a few vectors have joined many. The results
are the same, but the many are not gone through again."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lab.analysis.neighbours import Neighbours, best, unit
from lab.trace import Floats


def nearest_after_joining(known: Neighbours, units: Floats, new: Floats, count: int) -> Neighbours:
    """`known` is `nearest_among(units, count)`. Both sets are (layer, item, width)."""
    (layers, old, _), added = units.shape, new.shape[1]
    if not added:
        return known
    across, among = units @ new.mT, new @ new.mT  # (layer, old, added) and (layer, added, added)
    among[:, range(added), range(added)] = -np.inf
    count = min(count, old + added - 1)

    def ranked(*cosines: Floats) -> tuple[NDArray[np.int32], Floats]:
        side_by_side = np.concatenate(cosines, axis=2)
        places, highest = best(side_by_side.reshape(-1, side_by_side.shape[2]), count)
        return places.reshape(layers, -1, count), highest.reshape(layers, -1, count)

    newcomers = np.broadcast_to(np.arange(old, old + added, dtype=np.int32), across.shape)
    places, cosines = ranked(known.cosines, across)
    indices = np.take_along_axis(np.concatenate([known.indices, newcomers], axis=2), places, axis=2)
    their_indices, their_cosines = ranked(across.mT, among)
    return Neighbours(
        np.concatenate([indices, their_indices], axis=1),
        np.concatenate([cosines, their_cosines], axis=1),
    )


@dataclass(frozen=True)
class Directions:
    """The sums from which the mean cosine of all pairs follows, for each layer."""

    count: int
    total: NDArray[np.float64]  # (layer, width)
    squares: NDArray[np.float64]  # (layer,)

    @classmethod
    def of(cls, vectors: Floats) -> "Directions":
        units = unit(vectors)
        squares = np.einsum("liw,liw->l", units, units, dtype=np.float64)
        return cls(vectors.shape[1], units.sum(axis=1, dtype=np.float64), squares)

    def __add__(self, other: "Directions") -> "Directions":
        return Directions(
            self.count + other.count, self.total + other.total, self.squares + other.squares
        )

    def self_similarity(self, anisotropy: Floats) -> list[float]:
        pair_sums = (self.total**2).sum(axis=-1) - self.squares
        return [float(each) for each in pair_sums / (self.count * (self.count - 1)) - anisotropy]
