import pytest
import transformers

import lab
from tests.lab.finetuning.test_published import SHAPES, saved
from tests.lab.finetuning.toys import finetune, toy

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def likeliest(chances):
    assert sum(chances.values()) == pytest.approx(1)
    return max(chances, key=chances.get)


def check_against_pipeline(model, name, texts):
    pipeline = transformers.pipeline("text-classification", str(name), top_k=None, device="cpu")
    for ours, theirs in zip(model.probabilities(texts), pipeline(texts), strict=True):
        assert ours == pytest.approx({each["label"]: each["score"] for each in theirs}, abs=1e-4)


@pytest.mark.parametrize("kind", SHAPES)
def test_they_are_the_pipelines(kind, tmp_path):
    saved(kind, "SequenceClassification", tmp_path)
    check_against_pipeline(lab.load(tmp_path, device="cpu"), tmp_path, ["it was a fox", "the"])


@pytest.mark.slow
def test_they_are_the_pipelines_for_a_published_classifier(published):
    check_against_pipeline(published(SST2), SST2, ["A fine film.", "It is long, and it is a film."])


@pytest.mark.parametrize("task", ["classification", "choice", "coreference"])
def test_the_likeliest_label_is_the_prediction(task):
    model, data = finetune("bert", toy(task)), toy(task, 8)
    assert list(map(likeliest, model.probabilities(data))) == model.predict(data)


@pytest.mark.parametrize("task", ["tagging", "roles"])
def test_each_tagged_word_has_its_own(task):
    model, data = finetune("bert", toy(task)), toy(task, 8)
    found = [[(word, likeliest(each)) for word, each in own] for own in model.probabilities(data)]
    assert found == model.predict(data)


def test_one_text_gets_one_dict_and_an_ensemble_the_mean():
    first, second = (finetune(family, toy("classification")) for family in ("bert", "gpt"))
    a, b = first.probabilities("the is"), second.probabilities("the is")
    mean, *empty = first.probabilities(["the is", " ", None], ensemble=[second])
    assert list(a) == ["01", "=two"] and empty == [None, None]
    assert mean == pytest.approx({label: (a[label] + b[label]) / 2 for label in a})


def test_a_choice_that_is_given_twice_has_both_shares():
    found = finetune("bert", toy("choice")).probabilities({"text": "a", "choices": ["is", "is"]})
    assert found == pytest.approx({"is": 1})


@pytest.mark.parametrize("task", ["regression", "questions"])
def test_a_task_without_labels_says_so(task):
    with pytest.raises(lab.LabError, match=f"{task}.*use predict"):
        finetune("bert", toy(task)).probabilities([("the", "is a")])
