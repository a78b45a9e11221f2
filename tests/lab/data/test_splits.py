from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.data.examples import overlap_notice, read_examples
from lab.data.rows import Example, Examples, shared_texts
from lab.errors import DataError

SIZES = st.lists(st.integers(1, 40), min_size=1, max_size=5).filter(lambda sizes: max(sizes) > 1)


def with_classes(sizes):
    return read_examples(
        [(f"{c} {n}", f"c{c}") for c, size in enumerate(sizes) for n in range(size)]
    )


@given(SIZES, st.floats(0.05, 0.5), st.integers(0, 99))
def test_holding_out_is_a_seeded_stratified_partition(sizes, share, seed):
    examples = with_classes(sizes)
    train, test = examples.hold_out(share, seed)
    assert Counter([*train, *test]) == Counter(examples)
    assert train.labels == examples.labels
    assert (train, test) == examples.hold_out(share, seed)
    for label, size in examples.label_counts.items():
        assert abs(test.label_counts.get(label, 0) - share * size) <= 2.5


@given(SIZES, st.integers(1, 60), st.integers(0, 99))
def test_samples_are_nested_and_miss_no_class(sizes, count, seed):
    examples = with_classes(sizes)
    sample = examples.sample(count, seed)
    assert len(sample) == min(count, len(examples))
    assert len(sample.labels) == min(count, len(sizes))
    assert set(sample) <= set(examples.sample(count + 7, seed))


def test_a_sample_keeps_proportions_and_has_its_own_name_and_fingerprint():
    examples = with_classes([300, 100])
    first, second = examples.sample(40, seed=0), examples.sample(40, seed=1)
    assert first.label_counts == {"c0": 30, "c1": 10}
    assert first.name == "list (sample of 40, seed 0)"
    assert len({examples.fingerprint, first.fingerprint, second.fingerprint}) == 3


def test_questions_on_one_article_stay_together():
    train, test = read_examples("demo-questions").hold_out(0.3)
    assert len(test) > 10
    assert not {row.pair for row in train} & {row.pair for row in test}


def test_text_on_both_sides_is_reported():
    train = read_examples([("The same text", "a"), ("another", "b")])
    test = read_examples([("new", "a"), ("the  SAME text", "b")])
    assert shared_texts(train, test) == [1]
    assert "1 of the 2 test rows" in overlap_notice(train, test)
    assert overlap_notice(train, test[:1]) is None


@given(st.lists(st.tuples(st.integers(0, 30), st.sampled_from("abc")), min_size=40), st.booleans())
def test_equal_texts_stay_on_one_side_and_every_class_is_trained_on(drawn, is_grouped):
    drawn = [*drawn, (31, "a"), (32, "a")]
    rows = [
        Example(f"{'text' if n % 2 else 'TEXT '} {text}", label=label, group=group)
        for n, (text, label) in enumerate(drawn)
        for group in [
            f"article {(text + n % 2) // 4 if text < 31 else text}" if is_grouped else None
        ]
    ]
    examples = Examples(tuple(rows), "drawn", "classification")
    train, test = examples.hold_out(0.25)
    assert len(test) and len(train) + len(test) == len(rows) and not shared_texts(train, test)
    assert is_grouped or train.labels == examples.labels


def test_repeated_rows_are_held_out_in_proportion():
    examples = read_examples([(f"text {n}", "ab"[n % 2]) for n in range(40)] * 4)
    assert examples.hold_out(0.1)[1].label_counts == {"a": 8, "b": 8}


def test_too_few_rows_to_split():
    with pytest.raises(DataError, match="too few rows"):
        with_classes([1, 1]).hold_out()


def test_a_text_stays_with_its_copies_in_quotes_or_with_another_final_mark():
    forms = ["Text {}.", "text {}", "Text {}!", "“Text {}.”"]
    rows = [{"text": form.format(n), "label": "ab"[n % 2]} for n in range(40) for form in forms]
    parts = read_examples(rows).hold_out(0.25)
    train, held = ({row.text.strip("“”.!").lower() for row in part} for part in parts)
    assert held and train.isdisjoint(held)
