"""The data of the two screens that show one text: its probability, and its being written."""

from collections.abc import Iterator, Sequence

from lab.model import Model
from lab.progress import Progress
from lab.tasks.generation import Beam, Decoding, generate
from lab.tasks.prompt_tokens import spell, spell_each, without_last_spaces
from lab.tasks.scoring import Candidate, Score, score
from widgets.frame.view import Data
from widgets.prompting.settings import PromptingSettings


def probability(model: Model, settings: PromptingSettings, progress: Progress) -> Data:
    text, given = without_last_spaces(settings.text), settings.given

    def reading(found: Score) -> Data:
        tokens = [
            {
                "id": token.id,
                "label": token.label,
                "span": token.span,
                "bits": token.surprisal,
                "rank": token.rank,
                "unknown": token.id == model.tokenizer.roles.get("unk"),
                "top": _listed(token.candidates),
            }
            for token in found.tokens
        ]
        return {
            "tokens": tokens,
            "following": _listed(found.following),
            "bits": sum(token.surprisal or 0 for token in found.tokens),
            "perplexity": found.perplexity,
        }

    after = score(model, text, given, progress=progress) if given.strip() else None
    return {
        "text": text,
        "given": given,
        "vocabulary": len(model.tokenizer),
        "alone": reading(score(model, text, progress=progress)),
        "after": after and reading(after),
    }


def decoding_of(settings: PromptingSettings) -> Decoding:
    names = ["method", "tokens", "temperature", "top_k", "top_p", "seed", "beams"]
    return Decoding(**{name: getattr(settings, name) for name in names})


def writing(model: Model, settings: PromptingSettings, progress: Progress) -> Iterator[Data]:
    decoding = decoding_of(settings)
    columns: list[list[Data]] = []  # the beams that were kept at each length
    rows: dict[tuple[int, ...], int] = {}  # where each of those is in its column

    def place(beam: Beam) -> None:
        ids = tuple(beam.ids)
        if ids in rows:
            return
        if len(columns) < len(ids):
            columns.append([])
        rows[ids] = len(columns[len(ids) - 1])
        node = {
            "text": spell(model.tokenizer, ids[-1:], ids[:-1]),
            "parent": rows.get(ids[:-1], 0),
            "total": beam.log_probability,
        }
        columns[len(ids) - 1].append(node)

    def path(beam: Beam) -> Data:
        ids = beam.ids
        steps = [
            {
                "id": step.id,
                "text": piece,
                "logp": step.log_probability,
                "top": _listed(step.candidates),
                "chances": step.chances,
                "chance": step.chance,
                "kept": step.kept,
                "row": rows[tuple(ids[:length])],
            }
            for length, (step, piece) in enumerate(
                zip(beam.steps, spell_each(model.tokenizer, ids), strict=True), 1
            )
        ]
        return {"steps": steps, "total": beam.log_probability}

    prompt = without_last_spaces(settings.prompt)  # the first token is shown with its own
    for written, state in enumerate(generate(model, prompt, decoding, progress=progress)):
        progress("Writing", written / decoding.tokens)
        for beam in state.beams:
            place(beam)
        yield {
            "prompt": prompt,
            "method": decoding.method,
            "text": state.text,
            "ending": state.ending,
            "vocabulary": len(model.tokenizer),
            "beams": [path(beam) for beam in state.beams],
            "columns": [list(column) for column in columns] if decoding.method == "beam" else [],
        }


def _listed(candidates: Sequence[Candidate]) -> list[tuple[int, str, float]]:
    return [(each.id, each.text, float(f"{each.probability:.5g}")) for each in candidates]
