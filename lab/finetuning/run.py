"""One fine-tuning run: new, or resumed from its folder."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import torch

from lab.data.corpus import open_corpus
from lab.data.examples import Example, Examples
from lab.data.fetching.sources import Source
from lab.data.notices import listed
from lab.data.rows import text_key
from lab.downstream.answers import head_of
from lab.downstream.forms import Former
from lab.downstream.shape import TASK
from lab.errors import DataError
from lab.finetuning import features, memory, task_data
from lab.finetuning.assembly import assemble, check_fits
from lab.finetuning.backbones import identity_of, storable
from lab.finetuning.encoding import encode
from lab.finetuning.language_model import language_model_run, with_new_words
from lab.finetuning.lora_network import Lora
from lab.finetuning.objective import Task
from lab.finetuning.settings import Tuning, check_combination, usual_tuning
from lab.model import Model
from lab.plugins import MODULES, module_among, take_plugins
from lab.pretraining.options import checked, take_plan
from lab.pretraining.run import Pretraining
from lab.progress import Progress, silent
from lab.training.events import Event, Finished, Noted
from lab.training.hardware import advice_on_memory
from lab.training.objective import TrainingError
from lab.training.own_schedule import try_schedule
from lab.training.plan import Plan
from lab.training.process_group import join_process_group
from lab.training.run import Run, record_of, refuse_changes
from lab.weights import runs
from lab.weights.hub import full_name
from lab.weights.loading import to_start_from
from lab.weights.tensor_files import damaged

_PLAN = [field.name for field in fields(Plan) if field.name not in ("minutes", "held_out_tokens")]
_LEAST_STEPS_BETWEEN_EVALUATIONS = 10
_TUNED = "fine-tuned "  # before its parent's name, this names a model that has no folder


def parent_name(model: Model) -> str | None:
    """The name of the model from which this one was trained, for a result of `lab.finetune` or a
    loaded run. None if it has no record of one."""
    if model.name.startswith(_TUNED):
        return model.name.removeprefix(_TUNED)
    parent = runs.how_made(model).get("parent")
    name = parent.get("source") if isinstance(parent, dict) else None
    return name if isinstance(name, str) else None


class Finetuning(Run):
    """Takes the arguments of `lab.finetune`, and checks them. Nothing is trained or written until
    `events` is read. Where a language model is tuned first, its events come first."""

    def __init__(
        self,
        model: Model | str | os.PathLike[str],
        data: Source | None = None,
        *,
        strategy: str | None = None,
        out: str | os.PathLike[str] | None = None,
        resume: bool = False,
        overwrite: bool = False,
        held_out: Source | None = None,
        unlabelled: Source | None = None,
        device: str | torch.device | None = None,
        tensorboard: bool = False,
        progress: Progress = silent,
        **given: Any,
    ) -> None:
        super().__init__(
            out,
            resume=resume,
            overwrite=overwrite,
            tensorboard=tensorboard,
            can_begin=data is not None,
        )
        self._check_can_be_saved(model)
        self._asked = take_plan(given, _PLAN)
        roles = [*MODULES, *["schedule"] * callable(given.get("schedule"))]
        self.plugins = take_plugins(given, roles)
        given = checked(Tuning, given, [*_PLAN, *MODULES])
        self._world, self._progress = join_process_group(device), progress
        self.language_model: Pretraining | None = None
        self.lora: Lora | None = None
        self.lora_note = ""
        self._seen_before = ""  # the rows from which a fine-tuned parent learned
        if self.resumes:
            stored = self._require_same_code(model, "lab.finetune(..., resume=True, {})")
            self._reopen(stored, strategy, data, held_out, given)
            self._note_if_another(model)
        else:
            self._begin(model, strategy or "full", data, held_out, given)
            self._adapt_to_text(unlabelled)
        if self.language_model is None:
            self._get_ready()

    @property
    def seed(self) -> int:
        return int(self._asked.get("seed", 0))

    def events(self, stop: Callable[[], bool] = lambda: False) -> Iterator[Event]:
        """Train, one event at a time. Once `stop` says so, the run saves itself and ends."""
        if first := self.language_model:
            self.notes = [note for note in self.notes if note != self.summary]
            first.notes = [self.summary, "First the language model reads the task's text."]
            for event in first.events(stop):
                yield event
                if isinstance(event, Finished) and event.stopped:
                    return
            self.model, self.language_model = first.model, None
            self._get_ready()
            yield Noted(0, "Now the model learns the labels.")
        self.unmerge()
        with closing(self._events(stop)) as events:
            for event in events:
                yield event
                self.unmerge()
        self.merged()

    def merged(self) -> Model:
        """The model as a stock network, until the next event is asked for. Under LoRA, `model`
        gives the same results, but keeps what it has learned beside its weights until the end."""
        if self.lora:
            self.lora.merge()
        return self.model

    def unmerge(self) -> None:
        """Undo `merged`, to the last bit."""
        if self.lora:
            self.lora.attach()

    def _begin(
        self,
        source: Model | str | os.PathLike[str],
        strategy: str,
        data: Source | None,
        held_out: Source | None,
        given: dict[str, Any],
    ) -> None:
        if data is None:
            raise TrainingError("There is nothing to learn: give data, such as demo-sentiment.")
        replace(Plan(steps=1), **self._asked)  # refused before any work is done
        given_model = source
        source = to_start_from(source, module_among(self.plugins), self._progress)
        self.model = storable(source)
        taught = given_model if isinstance(given_model, Model) else source  # a copy has no task
        if TASK in taught.heads and strategy != "scratch":
            self._seen_before = head_of(taught).shape.seen
        self.tuning = replace(usual_tuning(strategy, self.model), **given)
        check_fits(self.model, strategy, self.tuning)
        self.made = {"strategy": strategy, "parent": asdict(source.origin)}
        self._read(data, held_out)
        if "epochs" not in given and "steps" not in self._asked:
            self.tuning = self.tuning.long_enough_for(len(self.train))

    def _reopen(
        self,
        stored: dict[str, Any],
        strategy: str | None,
        data: Source | None,
        held_out: Source | None,
        given: dict[str, Any],
    ) -> None:
        """What is not asked for stays as it was. Only the length of the run may change."""
        assert self.folder is not None
        made, name = runs.read_record(self.folder)["made"], f"The run in {self.folder}"
        if "family" in made:
            raise TrainingError(f"{name} is one of pretraining: choose another folder.")
        if made.get("in_memory"):
            raise TrainingError(
                f"{name} was saved without a checkpoint, so it cannot be resumed: "
                "fine-tune it into a new folder."
            )
        try:
            refuse_changes({"strategy": strategy or made["strategy"]}, made, name)
            before = asdict(Tuning(**checked(Tuning, stored)))  # older runs have fewer
            plan = checked(Plan, made["asked"])
            sources = {part: made[part] and made[part]["source"] for part in ("data", "held_out")}
        except (KeyError, TypeError) as error:
            raise damaged(self.folder / runs.RECORD) from error
        refuse_changes({key: given[key] for key in given if key != "epochs"}, before, name)
        refuse_changes({"seed": self._asked.get("seed", plan["seed"])}, plan, name)
        if "epochs" in given:
            plan.pop("steps", None)
        self.tuning, self._asked, self.made = (
            Tuning(**before | given),
            plan | self._asked,
            dict(made),
        )
        if data is None and sources["data"] is None:
            raise TrainingError(f"{name} was given its data from Python: give the same again.")
        self._read(
            sources["data"] if data is None else data,
            sources["held_out"] if held_out is None else held_out,
        )
        for part in sources:
            if (made[part] or {}).get("fingerprint") != (self.made[part] or {}).get("fingerprint"):
                raise TrainingError(
                    f"{name} learned from other data: give the same, or start anew."
                )
        self.model = runs.load_run(self.folder, module=module_among(self.plugins))

    def _note_if_another(self, model: Model | str | os.PathLike[str]) -> None:
        name = model.name if isinstance(model, Model) else full_name(os.fspath(model))
        parent = self.made["parent"]["source"]
        if module := module_among(self.plugins):
            name, parent = (each.removesuffix(f" with {module.name}") for each in (name, parent))
        if Path(name).name not in (Path(parent).name, self.folder and self.folder.name):
            self.notes.append(f"The run goes on from its own model, {parent}, and not {name}.")

    def _read(self, data: Source, held_out: Source | None) -> None:
        whole = task_data.read_training(data, self._progress)
        check_combination(self.made["strategy"], whole.task, whole.name)
        task_data.check_can_be_learned(whole)
        held = None if held_out is None else task_data.read_beside(whole, held_out, self._progress)
        self.made["data"] = record_of(data, whole.fingerprint)
        self.made["held_out"] = None if held is None else record_of(held_out, held.fingerprint)
        self.train, self.held = task_data.divide(
            data, whole, held, self.tuning.hold_out, self._progress
        )
        self.summary = task_data.summary(self.train)
        self.notes += [self.summary, *task_data.notes_on(self.train, self.held)]

    def _adapt_to_text(self, unlabelled: Source | None) -> None:
        """ULMFiT's new words and its language model. Neither sees the held-out rows."""
        tuning = self.tuning
        if not (tuning.new_words or tuning.lm_epochs):
            if unlabelled is not None:
                raise TrainingError(
                    "Unlabelled text is only for the language model: set lm_epochs."
                )
            return
        if self.made["strategy"] == "scratch":
            raise TrainingError("From scratch there is no language model: leave out its settings.")
        corpus = open_corpus(
            self._own_text() if unlabelled is None else unlabelled, progress=self._progress
        )
        if tuning.new_words:
            self.model, count = with_new_words(self.model, corpus, self._progress)
            self.notes += [f"New words in the vocabulary: {count:,}."] * (count > 0)
        if tuning.lm_epochs:
            options = {"seed": self.seed, "device": self._world.device, "progress": self._progress}
            options |= {"precision": self._asked.get("precision")}
            if schedule := self.plugins.get("schedule"):
                epoch = math.ceil(len(self.train) / tuning.batch)  # before the first stage's work
                try_schedule(schedule, self._asked.get("steps") or math.ceil(tuning.epochs * epoch))
                options["schedule"] = schedule.code
            try:
                self.language_model = language_model_run(
                    self.model, identity_of(self.model), corpus, tuning, **options
                )
            except (TrainingError, DataError) as error:
                self.notes.append(f"No language model was tuned first. {error}")

    def _own_text(self) -> Examples:
        held = {text_key(row.text) for row in self.held}
        more = (Example(text) for text in self.train.unlabelled if text_key(text) not in held)
        return replace(self.train, rows=(*self.train, *more))

    def _get_ready(self) -> None:
        strategy, tuning, progress = self.made["strategy"], self.tuning, self._progress
        with torch.random.fork_rng(devices=[]), advice_on_memory():
            torch.default_generator.manual_seed(self.seed)
            if not self.resumes:
                self.model = assemble(self.model, strategy, tuning, self.train, progress)
                name = _TUNED + self.made["parent"]["source"]
                self.model.origin = replace(self.model.origin, source=name)
            head = head_of(self.model)
            head.shape = memory.remembering(head.shape, self.train, self._seen_before)
            former = Former(self.model.tokenizer, head.shape)
            (examples, notes), (held, more) = (
                encode(part, former, progress) for part in (self.train, self.held)
            )
            if not examples:
                raise TrainingError(
                    "This model's tokenizer drops every text: choose another model."
                )
            self.notes += notes + more
            frozen, steps = strategy == "frozen", self._asked.get("steps")
            with self._keeping_frozen() as kept:
                if strategy == "lora":
                    backbone, markers = self.model.backbone, head.shape.markers
                    self.lora = Lora(backbone, tuning, markers=markers, frozen=kept, seed=self.seed)
                self.objective = task = Task(
                    self.model,
                    examples,
                    held,
                    tuning,
                    frozen=frozen,
                    steps=steps,
                    seed=self.seed,
                    lora=self.lora,
                )
            if schedule := self.plugins.get("schedule"):
                try_schedule(schedule, task.steps)
                task.rates = replace(task.rates, curve=schedule)
            every = max(task.epoch, _LEAST_STEPS_BETWEEN_EVALUATIONS)
            usual = Plan(steps=task.steps, evaluate_every=every, held_out_tokens=10**12)
            self._record_settings(asdict(tuning))
            self.made["asked"] = self._asked | {"seed": self.seed}
            self._world.agree(self.made["settings"], self.made["asked"], self.train.fingerprint)
            self.state = self._new_state(task, replace(usual, **self._asked), self._world)
            if frozen:
                self._cache_features()
            if self.lora:
                self.lora.attach()
                self.lora_note = self._note_on(self.lora)
                self.notes.append(self.lora_note)

    @property
    def trainable(self) -> int:
        """The number of parameters that learn, with those of the task's own layers."""
        assert self.state.optimiser is not None
        groups = self.state.optimiser.param_groups
        return sum(each.numel() for group in groups for each in group["params"])

    def _note_on(self, lora: Lora) -> str:
        size = sum(each.numel() for each in {*self.objective.parameters()} - {*lora.parameters()})
        names = listed(dict.fromkeys(each.target.name for each in lora.adapted))
        changed = (
            f"the weights of {names} at rank {lora.rank}"
            if names
            else "nothing, as its matrices are frozen"
        )
        return (
            f"LoRA changes {changed}. With the task's own layers, {self.trainable:,} parameters "
            f"learn: {self.trainable / size:.2%} of the model's {size:,}."
        )

    def _cache_features(self) -> None:
        examples = [*self.objective.examples, *self.objective.held]
        if (needed := features.bytes_needed(self.model, examples)) > features.MOST_BYTES:
            self.notes.append(
                f"The features would take {needed / 1e9:.1f} GB, so each epoch works them out anew."
            )
        elif needed:
            self.objective.features = features.Features(self.model, examples, self._progress)
