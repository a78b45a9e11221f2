"""What captions, hints and examples' names claim, against the pictures that they stand over.

A hint that quotes numbers is worded from the data. These are the claims that are written out.
"""

from statistics import fmean

import numpy as np
import pytest

import widgets
from lab.data.gallery import gallery_words
from lab.experiments.quoted import tables
from widgets.frame.runners import InlineRunner, ManualRunner
from widgets.frame.tour_file import read_tour
from widgets.frame.tour_library import SHIPPED, tours_in
from widgets.pretraining.recorded import recorded
from widgets.prompting.presets import SENTENCES
from widgets.tour.stops import open_stop
from widgets.vectors.presets import ANALOGIES

pytestmark = pytest.mark.usefixtures("no_models")
STOPS = [stop for file in tours_in(SHIPPED).values() for stop in read_tour(file).stops]


def at(words):
    """The data and settings of the one stop whose caption has these words."""
    [stop] = (stop for stop in STOPS if words in stop.caption)
    view = open_stop(stop, ManualRunner(interactive=True))
    return view.data, view.settings


def shown(kind, **changes):
    view = kind(runner=ManualRunner(interactive=True))
    view.update(**changes)
    return view.data


def test_the_pretrained_models_win_the_race_by_a_gap_that_the_back_row_can_see():
    contestants = at("Three of these models first read")[0]["race"]["contestants"]
    scratch, frozen, tuned, lora = (
        [run[-1][1] for run in c["curves"]] for c in contestants.values()
    )
    assert min(frozen + tuned + lora) > max(scratch) and fmean(tuned) > fmean(scratch) + 0.2


@pytest.mark.parametrize("words", ["has one vector, whatever", "share one vector"])
def test_a_table_has_one_vector_for_all_senses(words):
    assert at(words)[0]["senses"]["identical"]


def test_the_chosen_analogies_work_and_the_last_does_not():
    assert at("roughly directions")[0]["analogies"]["expected"]["rank"] == 1
    views = [widgets.Vectors(analogy=each, runner=InlineRunner()) for each in ANALOGIES]
    works = [view.data["analogies"]["expected"]["rank"] == 1 for view in views]
    assert works == [True] * (len(ANALOGIES) - 1) + [False]


def test_the_dots_start_together_and_context_pulls_them_apart():
    for word in gallery_words():
        [model] = shown(widgets.Polysemy, word=word)["models"]
        assert model["selfSimilarity"][0] > model["selfSimilarity"][9] + 0.2, word
        assert model["separation"][9] > model["separation"][0], word


@pytest.mark.parametrize("words", ["At BERT's input", "BERT's input mixes"])
def test_the_senses_are_mixed_at_the_input_and_part_above_it(words):
    data, settings = at(words)
    right = data["models"][0]["separation"]
    assert right[settings["layer"]] < 0.35 and max(right) > 0.9


def test_the_first_cell_keeps_its_value_where_its_forget_gate_is_high():
    lstm = at("Its gates choose what to keep")[0]["gates"]["lstms"][0]
    assert lstm["forget"][0].mean() > 0.8 > lstm["forget"][-1].mean()


def test_elmo_reads_a_word_that_it_has_never_met():
    spelling = at("never met")[0]["spelling"]
    assert not spelling["inVocabulary"] and spelling["nearest"][0][0] == "beautiful"


def test_lower_layers_thaw_later_at_lower_rates():
    [run] = (run for run in at("thaw later")[0]["runs"] if not run["isPinned"])
    starts, peaks = (run["rates"] > 0).argmax(axis=1), run["rates"].max(axis=1)
    assert (np.diff(starts) > 0).all() and (np.diff(peaks) < 0).all()


@pytest.mark.slow
def test_the_rate_that_is_called_too_high_does_worse():
    view = widgets.Schedules(runner=(runner := ManualRunner()))
    view.update(**shown(widgets.Schedules)["presets"]["Rate too high"])
    runner.run()
    runs = {run["name"]: run["outcome"] for run in view.data["runs"]}
    high, usual = runs["Rate too high"], runs["BERT's recipe"]
    assert high["diverged"] or high["scores"][-1] < usual["scores"][-1] - 0.1


def test_gpt_1_looks_at_nothing_after_a_token():
    data, _ = at("A mask keeps each token")
    assert data["models"][0]["label"] == "GPT-1" and not np.triu(data["sides"][0]["maps"], 1).any()


def test_a_layers_heads_differ_and_the_chosen_one_is_clear():
    data, settings = at("twelve heads")
    side = data["sides"][0]
    maps = side["maps"][settings["layer"] - 1, : side["heads"]] / 65535
    assert side["heads"] == 12 and len({each.argmax(axis=1).tobytes() for each in maps}) >= 9
    assert maps[settings["head"] - 1, 1:-1, 1:-1].max() > 0.7


def test_the_input_is_a_sum_of_three_vectors():
    for words in ("input is a sum", "Three vectors are added"):
        steps = {step["name"]: step["values"] for step in at(words)[0]["steps"]}
        *parts, whole = list(steps.values())[: list(steps).index("sum") + 1]
        assert len(parts) == 3
        np.testing.assert_allclose(sum(parts), whole, atol=1e-5)


def test_the_draw_has_berts_shares_and_shows_each_fate():
    data, settings = at("BERT chooses 15%")
    assert settings["rate"] == 0.15 and data["shares"] == pytest.approx([0.8, 0.1, 0.1])
    assert len(set(data["fates"]) - {"untouched"}) == 3


def test_the_strategies_hide_larger_units_and_phrases_are_found():
    data, _ = at("a phrase that belongs together")
    piece, *others = (row["meanSize"] for row in data["rows"])
    assert piece == 1 < min(others) and data["matches"]


def test_the_chosen_blank_needs_the_words_after_it():
    data, _ = at("easy to fill only if")
    both, left = (data[reader]["blanks"][0]["probability"] for reader in ("masked", "causal"))
    assert both > 0.5 and left < 0.05


def test_a_word_sees_itself_with_two_layers_and_not_with_one():
    data, settings = at("a word can see itself")
    leaks = {each["name"]: each["leaks"][settings["answer"]] for each in data["readers"]}
    assert leaks["both-ways"][1] < 1e-5 and leaks["both-ways"][2] > 1e-3
    assert max(leaks["left-to-right"].max(), leaks["masked"].max()) < 1e-5


def test_bert_takes_the_true_next_sentence():
    own, *others = at("does sentence B follow")[0]["rows"]
    unrelated = [row["probability"] for row in others if row["kind"] == "random"]
    assert own["probability"] > max(0.9, *unrelated)
    rows = at("hardly the order")[0]["rows"]
    assert (
        next(row["probability"] for row in rows if row["kind"] == "swapped")
        > 0.9
        > fmean(unrelated)
    )


def test_the_leaking_model_has_a_tiny_loss_and_has_learned_nothing_of_use():
    runs = recorded("comparisons")["runs"].values()
    [run] = (run for run in runs if run["about"]["task"] == "leaking")
    assert run["heldOut"]["loss"][-1] < 1 and run["hidden"]["loss"][-1] > run["frequencies"]


def test_the_quoted_tables_show_the_lead_that_the_captions_claim():
    glue, squad = (tables()[name].rows for name in ("glue", "squad-1"))
    assert all(np.greater(glue["BERT-base"], glue["Best before GPT"]))
    assert max(squad, key=lambda name: squad[name][-1] or 0) == "Best BERT"


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [("Context helps", 10, 99), ("Context misleads", -99, -5), ("Copying", 50, 99)],
)
def test_promptings_examples_do_what_their_names_say(name, least, most):
    found = shown(widgets.Prompting, **SENTENCES[name])["probability"]
    assert least < found["alone"]["bits"] - found["after"]["bits"] < most


def test_words_out_of_order_are_far_less_likely():
    ordered, mixed = (
        shown(widgets.Prompting, **SENTENCES[name])["probability"]["alone"]["bits"]
        for name in ("Context helps", "Word order")
    )
    assert mixed > ordered + 20
