// Schedules: the rates on the left, and their consequences on the right.

import { button, labelled, modelChoice, needsModel, slider, toggle } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { refill } from "../frame/keyed.js";
import { notesButton } from "../frame/notes.js";
import { fixed, percent } from "../frame/numbers.js";
import { dataPicker } from "../frame/picker.js";
import { moved, outcomePanels } from "./outcomes.js";
import { colourOf, cursorStep, lookAt, mostSteps, ownRun, scoredStep, stepsOf } from "./parts.js";
import { ratePanels } from "./rates.js";

const AFRESH = { pinned: [], trained: false, at: -1 }; // runs on other models or data do not compare

export function create(page) {
  const [rates, outcomes] = [ratePanels(page), outcomePanels(page)];
  const legend = el("div", { class: "legend" });
  const scrubber = slider(page, "at", "Step", { max: () => (page.data ? mostSteps(page.data) : 1), value: () => (page.data ? cursorStep(page) : 0) });
  outcomes.roots[2].append(scrubber);
  page.controls.append(
    presetMenu(page),
    modelChoice(page, "model", "Model", { also: () => ({ ...AFRESH, peak: 0 }) }),
    dataPicker(page, {
      name: "data", label: "Data", kind: "examples", accepts: (set) => set.task === "classification",
      onPick: (data) => page.set({ ...AFRESH, data }),
    }),
    toggle(page, "lm", "LM first", "First tune the language model on the task's text, as ULMFiT does", { also: () => ({ trained: false, at: -1 }) }),
    el("div", { class: "lab-row actions" }, notesButton(page, () => page.data.runs.flatMap((run) => run.outcome?.notes ?? [])), actions(page)));
  page.body.append(el("div", { class: "halves" },
    el("div", { class: "asked" }, rates.roots),
    el("div", { class: "found" }, legend, outcomes.roots)));

  function draw() {
    const { data } = page;
    refill(legend, data.runs.map((run, index) => key(page, run, index)));
    rates.draw();
    outcomes.draw();
    page.notice(notice(page), { urgent: Boolean(ownRun(data).outcome?.diverged) });
    page.credit(["The filled area is the rate that the optimiser used", data.task.credit].filter(Boolean).join(" · "));
  }

  return { draw, table: () => table(page.data) };
}

/** Its pinned runs replace those of the last preset, and the user's own stay. */
function choosePreset(page, name) {
  const preset = page.data.presets[name];
  const own = page.settings.pinned.filter((pin) => !page.settings.preset_pins.includes(pin));
  const brought = preset.pinned.filter((pin) => !own.includes(pin));
  const over = own.length + brought.length - page.spec.extras.mostPinned;
  if (over > 0) page.complain(`“${name}” pins runs of its own, and there is no room beside yours: unpin ${over} first.`);
  else page.set({ ...preset, pinned: [...own, ...brought], preset_pins: brought });
}

function presetMenu(page) {
  const menu = el("select", { "aria-label": "Preset", title: "A preset may pin runs of its own, beside yours", onchange: () => choosePreset(page, menu.value) });
  page.watch(() => {
    const presets = Object.entries(page.data?.presets ?? {});
    const holds = ([, { at, pinned, ...schedule }]) => pinned.every((pin) => page.settings.pinned.includes(pin))
      && Object.entries(schedule).every(([name, value]) => page.settings[name] === value);
    if (menu.length !== presets.length + 1) {
      replace(menu, el("option", { value: "", disabled: true }, "Your own"), presets.map(([name]) => el("option", { value: name }, name)));
    }
    menu.value = presets.find(holds)?.[0] ?? "";
  });
  return needsModel(page, labelled("Preset", menu), "curve");
}

function actions(page) {
  const train = button("Train", () => {
    const seed = page.settings.seed + (page.settings.trained && ownRun(page.data).isOver);
    page.set({ trained: true, at: -1, seed }, { again: true });
  }, { class: "lab-primary" });
  const pin = button("Pin", () => {
    const [{ pinned, preset_pins: brought }, run] = [page.settings, ownRun(page.data)];
    page.set({ pinned: [...pinned, run.pin], preset_pins: brought.filter((each) => each !== run.pin) });
  });
  page.watch(() => {
    if (!page.live) return;
    const own = page.data && ownRun(page.data);
    const isFull = page.settings.pinned.length >= page.spec.extras.mostPinned;
    train.textContent = own?.isOver && page.settings.trained ? "Train with a new seed" : "Train";
    train.disabled = !own;
    pin.disabled = !own || own.isPinned || isFull || page.kernel.waiting;
    pin.title = isFull ? "Unpin a run first" : "Keep this run in the picture";
  });
  return [needsModel(page, pin, "pinned"), needsModel(page, train, "trained")];
}

function key(page, run, index) {
  const { outcome, name } = run;
  const score = outcome && percent(outcome.scores[lookAt(outcome, scoredStep(page))]);
  const unpin = () => page.set({ pinned: page.data.runs.filter((each) => each.isPinned && each !== run).map((each) => each.pin) });
  return el("span", { class: "key", title: name, style: `--own: var(--lab-${colourOf(page.data, run)})` },
    el("i"), el("span", {}, name), el("b", {}, outcome?.diverged ? "diverged" : score ?? "–"),
    run.isPinned && needsModel(page, button("×", unpin, { "aria-label": `Unpin ${name}`, "data-key": index }), "pinned"));
}

function notice(page) {
  const { data } = page;
  const { outcome } = ownRun(data);
  if (!outcome) return page.settings.trained ? "The training is starting." : "The schedule is only drawn so far. Press Train to see what it does.";
  if (outcome.diverged) return `The training broke down at step ${outcome.diverged}: the rate is too high.`;
  const look = lookAt(outcome, cursorStep(page));
  const [drifts, general] = [outcome.drifts[look], outcome.general[look]];
  const layers = drifts.length > 1 ? `the top layer has moved ${moved(drifts[0])} and the lowest ${moved(drifts.at(-1))}` : `the vectors have moved ${moved(drifts[0])}`;
  const early = page.settings.lm && drifts.length > 1 && outcome.drifts[0].at(-1) > drifts.at(-1) / 2 ? ", mostly in the LM stage" : "";
  const loss = general === null ? "" : `; general loss went from ${fixed(data.pretrainedLoss)} to ${fixed(general)}`;
  return `After ${outcome.looks[look]} steps, ${percent(outcome.scores[look])} are right; ${layers}${early}${loss}.`;
}

function table({ runs, layers }) {
  const rows = runs.flatMap((run) => Array.from({ length: stepsOf(run) + 1 }, (_, step) => {
    const look = run.outcome?.looks.indexOf(step) ?? -1;
    const found = look < 0 ? ["", "", ...layers.slice(1).map(() => "")] : [run.outcome.scores[look], run.outcome.general[look], ...run.outcome.drifts[look]];
    return [run.name, step, ...layers.map((_, depth) => (step ? run.rates.at(depth, step - 1) : "")), ...found];
  }));
  return [["run", "step", ...layers.map((name) => `rate of ${name}`), "accuracy", "loss on general text", ...layers.slice(1).map((name) => `drift of ${name}`)], ...rows];
}
