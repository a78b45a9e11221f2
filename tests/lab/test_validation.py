import math
from dataclasses import fields
from typing import Literal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.errors import LabError
from lab.pretraining.options import checked
from lab.training.plan import Plan
from lab.validation import Limits, validated

ANY = Limits()


def check(value, kind, limits=ANY):
    return validated(value, kind, "size", limits, LabError)


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        (np.int64(3), int, 3),
        (np.float32(0.5), float | None, 0.5),
        (np.str_("a"), Literal["a", "b"], "a"),
        (3, float, 3.0),
        (None, int | None, None),
        (2**63 - 1, int, 2**63 - 1),
        ([[1, np.uint8(2)]], tuple[tuple[int, int], ...], ((1, 2),)),
        ((1, 2.5), tuple[float, ...], (1.0, 2.5)),
    ],
)
def test_a_value_comes_back_in_the_type_of_its_setting(value, kind, expected):
    assert repr(check(value, kind)) == repr(expected)


@pytest.mark.parametrize(
    ("value", "kind", "limits", "message"),
    [
        (True, int, ANY, "is “True”, but must be a whole number."),
        (True, float, ANY, "is “True”, but must be a number."),
        (1, bool, ANY, "is “1”, but must be true or false."),
        (2.0, int | None, ANY, "is “2.0”, but must be a whole number or null."),
        ("3", int, Limits(low=1), "is “3”, but must be a whole number from 1 up."),
        (math.nan, float, ANY, "is “nan”, but must be a number."),
        (math.inf, float, ANY, "is “inf”, which is too large: give a number."),
        (8, int, Limits(largest=8), "is “8”, which is too large: give a whole number."),
        (0, float, Limits(0.05, 2000), "is “0”, but must be a number from 0.05 to 2,000."),
        ("c", Literal["a", "b"], ANY, "is “c”, but must be one of a, b."),
        ("\ud800", Literal["a"], ANY, "is “?”, but must be one of a."),
        ("ab", tuple[str, ...], ANY, "is “ab”, but must be a list, each a text."),
        ({1}, tuple[int, ...], ANY, "is “{1}”, but must be a list, each a whole number."),
        ([1], tuple[int, int], ANY, "is “[1]”, but must be a list of 2, each a whole number."),
        ([1, 9], tuple[int, ...], Limits(0, 5), "is “9”, but must be a whole number from 0 to 5."),
        ([1, 2, 3], tuple[int, ...], Limits(most=2), "has 3 entries: keep to 2 or fewer."),
        (
            ["abc"],
            tuple[str, ...],
            Limits(longest=2),
            "has 3 characters: shorten it to 2 or fewer.",
        ),
        ("a\udc00", str, Limits(longest=9), "holds a damaged character: type it again."),
    ],
)
def test_a_refusal_names_the_setting_the_fault_and_what_is_wanted(value, kind, limits, message):
    with pytest.raises(LabError) as refusal:
        check(value, kind, limits)
    assert str(refusal.value) == f"The size {message}"


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([each.name for each in fields(Plan)]), SCALARS | st.lists(SCALARS))
def test_any_value_is_kept_or_refused_by_name(name, value):
    try:
        assert checked(Plan, {name: value})[name] == pytest.approx(value)
    except LabError as error:
        assert f"The setting {name} is" in str(error)
