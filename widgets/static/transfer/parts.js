// The contestants' names and colours, and how their scores are written.

import { segments } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { fixed, percent } from "../frame/numbers.js";

export const WAYS = ["scratch", "frozen", "lora", "tuned"];
export const NAMES = { scratch: "From scratch", frozen: "Frozen", lora: "LoRA", tuned: "Fine-tuned", own: "As loaded", prompted: "Prompted" };
export const WAITING = "This needs the race's first seed to finish.";

export const isShare = ({ task }) => task.kind !== "regression";
export const score = (data, value) => (isShare(data) ? percent(value) : fixed(value));

/** An answer as text. */
export const said = (answer) => (typeof answer === "number" ? fixed(answer) : answer === "" ? "no answer" : answer ?? "–");

/** The chosen way, if `among` has it, or else the fine-tuned one. */
export const shownWay = (page, among) => (page.settings.way in among ? page.settings.way : page.data?.race === null ? "own" : "tuned");

/** Buttons for the ways that `part` of the data has. */
export function wayChoice(page, part) {
  const ways = [...WAYS, "own"];
  const group = segments(page, "way", "Contestant", ways.map((way) => [way, NAMES[way]]));
  page.watch(() => {
    const among = page.data?.[part] ?? {};
    ways.forEach((way, index) => group.children[index].setAttribute("aria-pressed", way === shownWay(page, among)));
    ways.forEach((way, index) => { group.children[index].hidden = way === "own" ? !among.own : page.data?.race === null; });
  });
  return group;
}

/** A text in three parts, of which the middle one is marked. */
export const marked = ([before, word, after]) => [before, word && el("mark", {}, word), after];
