// How tokens and their surprisal are shown.

const MOST_BITS = 16; // a surprisal with the strongest colour

export const DOT = "A dot, as in ·ing, marks a token with no space before it";
export const toBits = (logProbability) => -logProbability / Math.LN2;

export const isPartial = (text) => text.includes("\ufffd"); // some of a character's bytes

/** A token of the vocabulary on its own. A dot marks one that joins on to the word before it. */
export function shown(text) {
  if (isPartial(text)) return "(bytes)";
  if (!text.trim()) return text.replaceAll("\n", "↵").replace(/\s/g, "␣") || "…";
  return (/^[\p{L}\p{N}]/u.test(text) ? "·" : "") + text.trim().replaceAll("\n", "↵");
}

export function surprise(bits) {
  const strength = Math.round(62 * Math.min(1, (bits ?? 0) / MOST_BITS));
  return `background-color: color-mix(in srgb, var(--lab-c5) ${strength}%, var(--lab-soft))`;
}

export const SURPRISE_STEPS = [0, 4, 8, 12, MOST_BITS];
