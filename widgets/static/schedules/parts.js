// What all the panels agree on: the runs' colours, the length of the step axis, and the cursor.

import { clamp } from "../frame/dom.js";

const PIN_COLOURS = ["c1", "c2", "c3", "c6", "c5"];

export const ownRun = ({ runs, own }) => runs[own];
export const stepsOf = (run) => run.rates.shape[1];
export const mostSteps = ({ runs }) => Math.max(...runs.map(stepsOf));

/** A pinned run keeps its colour; the one being drawn has the accent until it is pinned. */
export const colourOf = (data, run) => (run.isPinned ? PIN_COLOURS[data.runs.indexOf(run)] : "accent");

/** The steps taken at the cursor. It follows the training unless it has been placed. */
export function cursorStep({ data, settings }) {
  if (settings.at >= 0) return Math.min(settings.at, mostSteps(data));
  const { outcome, isOver } = ownRun(data);
  return outcome && !isOver ? outcome.step : mostSteps(data);
}

/** The step whose scores are shown: the runs are compared only where this one has been scored. */
export function scoredStep(page) {
  const [step, { outcome }] = [cursorStep(page), ownRun(page.data)];
  return outcome && step <= outcome.step ? outcome.looks[lookAt(outcome, step)] : step;
}

/** The index of a run's last look that is no later than the step. */
export const lookAt = ({ looks }, step) => looks.findLastIndex((each) => each <= step);

/** Pressing or dragging on a chart moves the cursor. */
export const scrub = (page) => (step) => page.set({ at: clamp(Math.round(step), 0, mostSteps(page.data)) });
