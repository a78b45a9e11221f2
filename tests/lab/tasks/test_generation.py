import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.errors import LabError, TextError
from lab.tasks.generation import Decoding, complete, generate, sampling_chances
from lab.tasks.scoring import score
from tests.lab.tasks.language_models import CONTEXT, WORDS, ids_of, ours, reference, transformer

phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=8).map(" ".join)


def written(model, prompt, **decoding):
    *_, last = generate(model, prompt, Decoding(**decoding))
    return last


def theirs_writes(theirs, ids, **options):
    ids = torch.tensor([ids])
    options |= {"attention_mask": torch.ones_like(ids), "do_sample": False, "pad_token_id": 0}
    return theirs.generate(ids, **options)[:, ids.shape[1] :].tolist()


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
@settings(max_examples=12)
@given(prompt=phrases, beams=st.integers(1, 4), penalty=st.sampled_from([0.0, 0.6, 1.5]))
def test_greedy_and_beams_equal_transformers(kind, prompt, beams, penalty):
    model, theirs = transformer(kind)
    ids = ids_of(model, prompt)
    greedy = written(model, prompt, tokens=12).ids
    assert [greedy] == theirs_writes(theirs, ids, max_new_tokens=12)

    eos = greedy[min(3, len(greedy) - 1)]  # a likely token, so that some beams end early
    options = {"num_beams": beams, "length_penalty": penalty} if beams > 1 else {}
    [expected] = theirs_writes(theirs, ids, max_new_tokens=12, eos_token_id=eos, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model.tokenizer, "roles", {"eos": eos})
        found = written(
            model, prompt, method="beam", tokens=12, beams=beams, length_penalty=penalty
        )
    assert found.ids == expected
    assert found.ending == ("end of text" if expected[-1] == eos else "length")


@given(
    seed=st.integers(0, 1000),
    temperature=st.floats(0.05, 2),
    top_k=st.integers(0, 60),
    top_p=st.floats(0.05, 0.99),
)
def test_the_filters_equal_transformers(seed, temperature, top_k, top_p):
    scores = 2 * torch.randn(1, 50, generator=torch.Generator().manual_seed(seed))
    found = sampling_chances(
        scores[0].log_softmax(-1), Decoding(temperature=temperature, top_k=top_k, top_p=top_p)
    )
    scores = transformers.TemperatureLogitsWarper(float(temperature))(None, scores)
    scores = transformers.TopKLogitsWarper(top_k or 50)(None, scores)
    scores = transformers.TopPLogitsWarper(top_p)(None, scores)
    torch.testing.assert_close(found, scores[0].softmax(-1), atol=1e-5, rtol=1e-3)


def test_samples_follow_their_chances_and_their_seed():
    model, options = ours("lstm"), {"method": "sample", "top_k": 3, "temperature": 2.0}
    steps = [
        written(model, "the", tokens=1, seed=n, **options).beams[0].steps[0] for n in range(400)
    ]
    assert steps[0].kept == 3
    for candidate, chance in zip(steps[0].candidates, steps[0].chances, strict=True):
        drawn = sum(step.id == candidate.id for step in steps) / len(steps)
        assert drawn == pytest.approx(chance, abs=0.08 if chance else 0)
    texts = [written(model, "the", seed=seed, **options).text for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]


@pytest.mark.parametrize("method", ["greedy", "beam", "sample"])
def test_a_model_without_a_cache_streams_true_probabilities(method):
    model = ours("lstm")
    states = list(generate(model, "the cat", Decoding(method, tokens=6)))
    assert [len(state.ids) for state in states] == [1, 2, 3, 4, 5, 6]
    assert [state.ending for state in states] == [None] * 5 + ["length"]
    for beam in states[-1].beams:
        rows = reference("lstm", [0, 1, *beam.ids])[1:-1]
        expected = float(rows[range(6), beam.ids].sum())
        assert beam.log_probability == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("kind", ["gpt2", "llama", "lstm"])
@settings(max_examples=8)
@given(shared=phrases, asked=st.lists(st.tuples(phrases, st.integers(1, 5)), max_size=6))
def test_many_prompts_at_once_equal_each_alone(kind, shared, asked):
    model, prompts = ours(kind), [f"{shared} {own}" for own, _ in asked]
    found = complete(model, prompts, lambda position, ids: len(ids) == asked[position][1])
    assert found == [
        written(model, prompt, tokens=tokens).ids
        for prompt, (_, tokens) in zip(prompts, asked, strict=True)
    ]


def test_the_ends_of_the_context():
    model = ours("gpt2")
    full = written(model, " the" * (CONTEXT - 2))
    assert (len(full.ids), full.ending) == (3, "context")
    with pytest.raises(TextError, match=f"{CONTEXT + 1} tokens"):
        written(model, " the" * (CONTEXT + 1))
    assert written(model, "", tokens=1).ids == [reference("gpt2", [0])[0].argmax()]
    with pytest.raises(TextError, match="empty prompt"):
        written(ours("lstm"), "")


@pytest.mark.parametrize("wrong", [{"temperature": 0}, {"top_p": 0}, {"beams": 0}, {"method": "x"}])
def test_impossible_settings_are_named(wrong):
    with pytest.raises(LabError, match=next(iter(wrong))):
        Decoding(**wrong)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"])
def test_published_models_write_what_transformers_does(published, name):
    model, prompt = published(name), "When the lecture ended, the students"
    options = {"local_files_only": True}
    theirs = transformers.AutoModelForCausalLM.from_pretrained(name, dtype="float32", **options)
    ids = transformers.AutoTokenizer.from_pretrained(name, **options)(prompt).input_ids
    assert [written(model, prompt, tokens=30).ids] == theirs_writes(theirs, ids, max_new_tokens=30)
    beams = {"num_beams": 4, "num_return_sequences": 4, "length_penalty": 0.6}
    found = written(model, prompt, method="beam", tokens=15).beams
    assert [beam.ids for beam in found] == theirs_writes(theirs, ids, max_new_tokens=15, **beams)


@pytest.mark.parametrize("spaces", [" ", "   ", "\u00a0"])
def test_spaces_at_the_end_of_a_prompt_go_with_the_next_token(published, spaces):
    model, prompt = published("gpt2"), "The capital of France is"
    plain, spaced = (written(model, prompt + end, tokens=3) for end in ("", spaces))
    assert spaced.ids == plain.ids
    assert f"{prompt} {spaced.text}" == prompt + plain.text
    assert score(model, prompt + spaces) == score(model, prompt)
    assert written(model, prompt + "\n", tokens=3).ids != plain.ids
