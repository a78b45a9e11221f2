"""The data of the few-shot screen: the prompts at once, and the curve when it is asked for."""

from collections.abc import Callable, Iterator
from dataclasses import asdict

from lab.data.examples import Examples, read_examples
from lab.data.fetching.catalogue import data_sets
from lab.data.notices import for_apps
from lab.model import Model
from lab.progress import Progress
from lab.tasks.few_shot import (
    RULES,
    Examiner,
    Trial,
    curve,
    schedule,
    shots_that_fit,
    why_too_long,
)
from lab.tasks.prefix import why_not_left_to_right
from lab.tasks.prompts import SEPARATOR, FewShotTask, few_shot_task, usual_template
from widgets.frame.latest import remember
from widgets.frame.registry import Registry, describe, label
from widgets.frame.view import Data
from widgets.prompting.settings import PromptingSettings

RecordedCurve = Callable[[PromptingSettings], Data | None]
_MOST_REMEMBERED = 24  # pairs of a model and a task


class Study:
    def __init__(self, registry: Registry, recorded: RecordedCurve) -> None:
        self.registry, self.recorded = registry, recorded
        self._results: dict[object, tuple[str, dict[tuple[int, int], Trial]]] = {}
        self._others: dict[str, Data] = {}

    def others(self, settings: PromptingSettings) -> list[Data]:
        """The second model, once it has been loaded."""
        return [self._others[name] for name in _names(settings)[1:] if name in self._others]

    def preview(self, model: Model, settings: PromptingSettings, progress: Progress) -> Data:
        """Without running a model, or loading the second."""
        examples, task = self._task(settings, progress)
        data = self._data({settings.model: model}, examples, task, settings)
        if not (data["done"] or self.registry.given) and (recorded := self.recorded(settings)):
            return {**recorded, "recorded": True}
        return data

    def measure(self, settings: PromptingSettings, progress: Progress) -> Iterator[Data]:
        """The models take turns, so that their curves grow together."""
        examples, task = self._task(settings, progress)
        models = {name: self.registry.get(name, progress) for name in _names(settings)}
        self._others |= {name: describe(each) for name, each in models.items()}
        data = self._data(models, examples, task, settings)
        yield data
        examiners = {name: Examiner(each, task) for name, each in models.items()}
        done = data["done"]
        for k, draw in schedule(task, data["shots"]):
            for side in data["sides"]:
                trials = self._trials(side["name"], models[side["name"]], examples, task)
                if k > side["fit"] or (k, draw) in trials:
                    continue
                doing = f"{side['label']}, k = {k}, draw {draw + 1}"

                def report(*_: object) -> None:
                    progress(doing, done / data["planned"])  # noqa: B023 (called at once)

                trials[k, draw] = examiners[side["name"]].trial(k, draw, report)
                done += 1
                yield self._with_results(data, models, examples, task)

    def _task(
        self, settings: PromptingSettings, progress: Progress
    ) -> tuple[Examples, FewShotTask]:
        examples = read_examples(self.registry.source(settings.source), progress=progress)
        template = settings.template if settings.template.strip() else None
        sizes = {name: getattr(settings, name) for name in ("items", "draws", "most_shots")}
        return examples, few_shot_task(examples, settings.description, template, **sizes)

    def _trials(
        self, name: str, model: Model | None, examples: Examples, task: FewShotTask
    ) -> dict[tuple[int, int], Trial]:
        """More draws or a larger k leave the earlier prompts as they were, so those are kept."""
        key = (name, examples.fingerprint, task.description, task.items)
        fingerprint, _ = remember(self._results, key, lambda: ("", {}), _MOST_REMEMBERED)
        if model is not None and model.fingerprint != fingerprint:
            self._results[key] = model.fingerprint, {}
        return self._results[key][1]

    def _data(
        self,
        models: dict[str, Model],
        examples: Examples,
        task: FewShotTask,
        settings: PromptingSettings,
    ) -> Data:
        most = task.most_shots
        shots = sorted({0, most, *(2**power for power in range(most.bit_length()))})
        warnings: list[str] = []
        sides: list[Data] = []
        for name in _names(settings):
            model, fit = models.get(name), most
            if model and (reason := why_not_left_to_right(model, label(name))):
                fit = -1
                warnings.append(reason)
            elif model and (reason := why_too_long(model, task, most, label(name))):
                fit = shots_that_fit(model, task, most)
                warnings.append(reason)
            sides.append({"name": name, "label": label(name), "fit": fit})
        credit = _credit(examples, task)
        if len(task.items) < settings.items or most < settings.most_shots:
            credit += (
                f" With {len(examples):,} rows, {len(task.items):,} can be held out "
                f"and {most:,} shown as examples."
            )
        data = {
            "method": task.method,
            "template": settings.template.strip() or usual_template(examples),
            "credit": credit.strip(),
            "warnings": warnings,
            "description": task.description,
            "separator": SEPARATOR,
            "items": [asdict(item) for item in task.items],
            "draws": [[(each.question, each.answer) for each in draw] for draw in task.draws],
            "shots": shots,
            "chance": task.chance,
            "commonest": task.commonest,
            "planned": sum(k <= side["fit"] for k, _ in schedule(task, shots) for side in sides),
            "sides": sides,
            "recorded": False,
        }
        return self._with_results(data, models, examples, task)

    def _with_results(
        self, data: Data, models: dict[str, Model], examples: Examples, task: FewShotTask
    ) -> Data:
        rules = RULES if task.method == "choose" else RULES[:1]
        sides = []
        for side in data["sides"]:
            known = self._trials(side["name"], models.get(side["name"]), examples, task)
            trials = [known[key] for key in schedule(task, data["shots"]) if key in known]
            listed = [
                {
                    "shots": trial.shots,
                    "draw": trial.draw,
                    "perplexity": trial.perplexity,
                    "accuracy": {rule: trial.accuracy(rule) for rule in rules},
                    "answers": {
                        rule: [(each.text, each.right) for each in trial.answers[rule]]
                        for rule in rules
                    },
                }
                for trial in trials
            ]
            curves = {rule: [asdict(point) for point in curve(trials, rule)] for rule in rules}
            sides.append({**side, "trials": listed, "curves": curves})
        return {**data, "sides": sides, "done": sum(len(side["trials"]) for side in sides)}


def _names(settings: PromptingSettings) -> list[str]:
    return list(dict.fromkeys(filter(None, [settings.model, settings.compare])))


def _credit(examples: Examples, task: FewShotTask) -> str:
    entry = data_sets().get(examples.name.partition("::")[0])
    credit = [f"{examples.name}: {entry.credit}."] if entry and not entry.builtin else []
    if task.unanswered:
        credit.append(f"Rows left out for having no answer: {task.unanswered:,}.")
    return " ".join([*credit, *map(for_apps, examples.notices)])
