"""`generate`: greedy tokens a second on GPT-2, against transformers' `generate` with its cache."""

import time
from statistics import median

import torch
import transformers

import lab
from lab.tasks.generation import Decoding, generate

NAMES = ["generate"]
MODEL = "openai-community/gpt2"
PROMPT = "When the lecture ended, the students"
TOKENS, ROUNDS = 64, 7


def measure(toy=False):
    tokens, rounds = (3, 1) if toy else (TOKENS, ROUNDS)
    model = lab.load(MODEL, device="cpu")
    theirs = transformers.AutoModelForCausalLM.from_pretrained(MODEL, local_files_only=True).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL, local_files_only=True)

    def ours():
        *_, last = generate(model, PROMPT, Decoding(tokens=tokens))  # with every step's candidates
        return last.ids

    @torch.inference_mode()
    def baseline():
        inputs = tokenizer(PROMPT, return_tensors="pt")
        options = {"do_sample": False, "pad_token_id": tokenizer.eos_token_id}
        ids = theirs.generate(**inputs, max_new_tokens=tokens, **options)
        return ids[0, inputs.input_ids.shape[1] :].tolist()

    written = ours()
    assert len(written) == tokens and written == baseline()
    speeds = {ours: [], baseline: []}
    for _ in range(rounds):
        for side, found in speeds.items():
            start = time.perf_counter()
            side()
            found.append(tokens / (time.perf_counter() - start))
    own, other = median(speeds[ours]), median(speeds[baseline])
    return {"generate": {"ratio": own / other, "ours": own, "baseline": other, "unit": "tokens/s"}}
