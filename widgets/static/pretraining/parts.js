// What several panels need to know: the step and the token that are shown.

export const titled = ({ model, task }) => `${model}, ${task}`;
export const isWord = (token) => /[\p{L}\p{N}]/u.test(token);

/** The index of the last of these rising steps that is no later than `step`, or else 0. */
export const upTo = (steps, step) => Math.max(0, steps.findLastIndex((each) => each <= step));

export function shownSnapshot({ data, settings }) {
  const { snapshots } = data.run;
  return settings.at < 0 ? snapshots.length - 1 : upTo(snapshots, settings.at);
}

/** The last snapshot stands for "the latest", so that the picture follows the training again. */
export function showSnapshot(page, index) {
  const { snapshots } = page.data.run;
  page.set({ at: index >= snapshots.length - 1 ? -1 : snapshots[index] });
}

export function shownToken({ tokens, askers }, wanted) {
  if (askers[wanted] >= 0) return wanted;
  const word = tokens.findLastIndex((token, index) => askers[index] >= 0 && isWord(token));
  return word >= 0 ? word : askers.findLastIndex((asker) => asker >= 0);
}

/** [layer, head], counted from 0. */
export function shownHead({ shape: [, layers, heads] }, wanted) {
  const index = Math.min(wanted, layers * heads - 1);
  return [Math.floor(index / heads), index % heads];
}
