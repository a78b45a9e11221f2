"""A class on one shared server, on loopback: what a visitor costs, and how long ten wait.

`visitor_memory`: what each further visitor adds, against usual_polysemy.py. On both sides each has
had a sentence read by BERT-base and placed on a PCA map, and has one thread and one heap.
`ten_editing`: the mean wait when ten of our visitors type at once. It has no peer, and "alone" is
the wait of one.
"""

import statistics
from concurrent.futures import ThreadPoolExecutor

from tests import hosts
from tests.benchmarks.bench_polysemy import usual_server
from tests.visitor import Visitor
from widgets.frame.registry import BERT

NAMES = ["visitor_memory", "ten_editing"]
EDITING, USUAL_VISITORS, ROUNDS = 10, 4, 7


def sentence(number):
    return f"Critic number {number} thought the play was far too long."


def further_megabytes(visits):
    """The growth of all the kernels' proportional set size, for each visitor after the first."""
    totals = [sum(each.memory_full_info().pss for each in hosts.our_kernels()) for _ in visits]
    return (totals[-1] - totals[0]) / (len(totals) - 1) / 10**6


def measure(toy=False):
    model, editing, usual, rounds = (
        (hosts.TINY, 2, 2, 1) if toy else (BERT, EDITING, USUAL_VISITORS, ROUNDS)
    )

    def typed(visitor, number):
        return visitor.edit(model=model, typed=[sentence(number)])

    with usual_server(model, sentence(0), OMP_NUM_THREADS="1", MALLOC_ARENA_MAX="1") as address:
        theirs = further_megabytes(Visitor(address) for _ in range(usual))
    with hosts.shared_server() as home, ThreadPoolExecutor(editing) as pool:
        visitors = []

        def visit(number):
            visitors.append(Visitor(hosts.app_address(home, "polysemy")))
            typed(visitors[-1], number)

        ours = further_megabytes(map(visit, range(editing)))
        alone, together = [], []
        for first in range(100, 100 * (rounds + 1), 100):  # no sentence is met twice
            alone.append(typed(visitors[0], first))
            waits = pool.map(typed, visitors, range(first + 1, first + 1 + editing))
            together.append(statistics.mean(waits))
    one, ten = statistics.median(alone), statistics.median(together)
    return {
        "visitor_memory": {"ratio": theirs / ours, "ours": ours, "baseline": theirs, "unit": "MB"},
        "ten_editing": {"ours": ten, "unit": "s", "alone": one},
    }
