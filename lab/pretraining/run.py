"""One pretraining run: new, continued from a model, or resumed from its folder."""

import os
import uuid
from collections.abc import Callable, Iterator
from dataclasses import asdict, fields, replace
from typing import Any

import torch

from lab.data.corpus import open_corpus
from lab.data.fetching.sources import Source
from lab.model import Model, Origin
from lab.models.own_modules import own_module, put_in, try_module
from lab.plugins import module_among, take_plugins
from lab.pretraining.advice import on_divergence, on_unknown_words
from lab.pretraining.bert_objective import BertObjective
from lab.pretraining.held_out import hold_out, unseen_part
from lab.pretraining.options import checked, take_plan
from lab.pretraining.recipe import FAMILIES, Settings, Text, find_recipe
from lab.progress import Progress, silent
from lab.training.events import Event
from lab.training.hardware import advice_on_memory
from lab.training.measures import Diverged
from lab.training.objective import Objective, TrainingError
from lab.training.own_schedule import share_of_peak, try_schedule
from lab.training.plan import Plan
from lab.training.process_group import join_process_group
from lab.training.run import Run, record_of, refuse_changes
from lab.weights import runs
from lab.weights.copies import private_copy
from lab.weights.loading import to_start_from
from lab.weights.tensor_files import damaged

_PLAN = [field.name for field in fields(Plan)]
_STEPS_GUESSED = 10_000  # to try a schedule with, under a time budget
Parent = Model | str | os.PathLike[str]


class Pretraining(Run):
    """Takes the arguments of `lab.pretrain`, and gets ready. Nothing is trained or written
    until `events` is read; `model` is the one that learns."""

    settings: Settings

    def __init__(
        self,
        family: str,
        corpus: Source | None = None,
        *,
        size: str | None = None,
        out: str | os.PathLike[str] | None = None,
        resume: bool = False,
        overwrite: bool = False,
        start_from: Parent | None = None,
        held_out: Source | None = None,
        device: str | torch.device | None = None,
        tensorboard: bool = False,
        progress: Progress = silent,
        **given: Any,
    ) -> None:
        self.recipe, can_begin = find_recipe(family), corpus is not None
        super().__init__(
            out, resume=resume, overwrite=overwrite, tensorboard=tensorboard, can_begin=can_begin
        )
        self._check_can_be_saved(start_from)
        asked = take_plan(given, _PLAN)
        roles = [
            each for each in self.recipe.takes if each != "masking" or callable(given.get(each))
        ]
        self.plugins = take_plugins(given, roles)
        given = checked(type(self.recipe.preset(size)), given, [*_PLAN, *roles])
        world = join_process_group(device)

        with torch.random.fork_rng(devices=[]), advice_on_memory():
            self.made = {"family": family, "size": size or "tiny"}
            if self.resumes:
                stored = self._require_same_code(start_from, "lab.pretrain(..., resume=True, {})")
                self._reopen(stored, size, asked, given, corpus, held_out, progress)
            else:
                self._begin(asked, given, corpus, held_out, start_from, progress)
            self.settings = replace(self.settings, steps=self.plan.steps or self.settings.steps)
            torch.default_generator.manual_seed(self.plan.seed)
            with self._keeping_frozen():
                self.objective = self._new_objective()
            if "masking" in self.plugins:
                assert isinstance(self.objective, BertObjective)
                self.objective.mask_with(self.plugins["masking"])
        self._record_settings(asdict(self.settings))
        self.made["plan"] = asdict(self.plan)
        self.notes += dict.fromkeys(self.text.training.notices + self.text.held_out.notices)
        self.notes += on_unknown_words(self.model.tokenizer, self.text.held_out)
        world.agree(self.made["settings"], self.made["plan"], self.text.training.fingerprint)
        self.state = self._new_state(self.objective, self.plan, world)
        if schedule := self.plugins.get("schedule"):
            try_schedule(schedule, self.plan.steps or _STEPS_GUESSED)
            peak = self.settings.rate
            self.state.rate = lambda step, steps: peak * share_of_peak(schedule, step, steps)

    def events(self, stop: Callable[[], bool] = lambda: False) -> Iterator[Event]:
        """Train, one event at a time. Once `stop` says so, the run saves itself and ends."""
        try:
            yield from self._events(stop)
        except Diverged as error:
            usual = self.recipe.preset(self.made["size"]).rate
            advice = on_divergence(self.settings, usual, self.state.precision, bool(self.folder))
            if module := own_module(self.model.backbone):
                advice += f". {module.title} may also be the cause"
            raise Diverged(error.step, error.sign, advice) from None

    def _new_objective(self) -> Objective:
        return self.recipe.objective(self.model, self.text, self.settings, self.plan.seed)

    def _begin(
        self,
        asked: dict[str, Any],
        given: dict[str, Any],
        corpus: Source | None,
        held_out: Source | None,
        start_from: Parent | None,
        progress: Progress,
    ) -> None:
        recipe, family = self.recipe, self.made["family"]
        self.settings = replace(recipe.sizes[self.made["size"]], **given)
        steps = {} if "minutes" in asked else {"steps": self.settings.steps}
        self.plan = Plan(**steps | asked)
        if corpus is None:
            raise TrainingError("There is no text to train on: give a corpus, such as demo-corpus.")
        self._read(corpus, held_out, progress)
        parent = None if start_from is None else self._parent(start_from, given, progress)
        self.made["parent"] = parent and asdict(parent.origin)

        torch.default_generator.manual_seed(self.plan.seed)
        origin = Origin(f"unsaved {family}", uuid.uuid4().hex)
        if parent:
            self.model = recipe.adopt(parent, self.text, self.settings)
            self.model.origin = origin
        else:
            tokenizer = recipe.tokenizer(self.text, self.settings)
            backbone, heads = recipe.network(self.settings, len(tokenizer))
            if module := module_among(self.plugins):
                put_in(backbone, module)
                try_module(backbone)
            self.model = Model(backbone, tokenizer, heads, origin)
            recipe.prime(self.model, self.text, self.settings)

    def _parent(self, source: Parent, given: dict[str, Any], progress: Progress) -> Model:
        """A copy to train, whose shape the settings take over."""
        parent = private_copy(to_start_from(source, module_among(self.plugins), progress))
        if not self.recipe.accepts(parent):
            fitting = [name for name in FAMILIES if find_recipe(name).accepts(parent)]
            advice = f"name the family {fitting[0]}" if fitting else "choose another model"
            raise TrainingError(
                f"{parent.name} cannot be trained as {self.made['family']}: {advice}."
            )
        self.settings = self.recipe.settings_for(parent.backbone, self.settings)
        refuse_changes(given, asdict(self.settings), parent.name)
        if self.recipe.continued_rate and "rate" not in given:
            self.settings = replace(self.settings, rate=self.recipe.continued_rate)
        return parent

    def _reopen(
        self,
        stored: dict[str, Any],
        size: str | None,
        asked: dict[str, Any],
        given: dict[str, Any],
        corpus: Source | None,
        held_out: Source | None,
        progress: Progress,
    ) -> None:
        """What is not asked for stays as it was. What would change the outcome is refused."""
        assert self.folder is not None
        made, name = runs.read_record(self.folder)["made"], f"The run in {self.folder}"
        if "strategy" in made:
            raise TrainingError(f"{name} is one of fine-tuning: choose another folder.")
        kind = type(self.recipe.sizes["tiny"])
        try:
            wanted = {"family": self.made["family"], "size": size or made["size"]}
            refuse_changes(wanted, made, name)
            self.settings = kind(**checked(kind, stored))
            before = Plan(**checked(Plan, made["plan"]))
            sources = {part: made[part] and made[part]["source"] for part in ("corpus", "held_out")}
            marks = [made[part] and made[part]["fingerprint"] for part in sources]
        except (KeyError, TypeError) as error:
            raise damaged(self.folder / runs.RECORD) from error
        refuse_changes(given, asdict(self.settings), name)
        refuse_changes({"seed": asked.get("seed", before.seed)}, asdict(before), name)
        if "steps" in asked or "minutes" in asked:
            asked = {"steps": None, "minutes": None} | asked
        self.plan = replace(before, **asked)
        if (self.plan.steps, self.plan.minutes) != (before.steps, before.minutes):
            self.notes.append("The run's length has changed, and its schedule with it.")

        self.made = dict(made)
        if corpus is None and sources["corpus"] is None:
            raise TrainingError(f"{name} was given its text from Python: give the same again.")
        corpus = sources["corpus"] if corpus is None else corpus
        self._read(corpus, sources["held_out"] if held_out is None else held_out, progress)
        if marks != [self.made[part] and self.made[part]["fingerprint"] for part in sources]:
            raise TrainingError(
                f"{name} was trained on another text: give the same corpus, "
                "or start a new run from it (--from)."
            )
        weights = not (self.folder / runs.CHECKPOINT).exists()
        self.model = runs.load_run(self.folder, weights=weights, module=module_among(self.plugins))

    def _read(self, corpus: Source, held_out: Source | None, progress: Progress) -> None:
        parts = []
        for name, source in (("corpus", corpus), ("held_out", held_out)):
            self.made[name] = None
            if source is not None:
                parts.append(open_corpus(source, progress=progress))
                self.made[name] = record_of(source, parts[-1].fingerprint)
        whole = parts[0]
        training, rest = (whole, unseen_part(parts[1], whole)) if parts[1:] else hold_out(whole)
        self.text = Text(training, rest, progress)
