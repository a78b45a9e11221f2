// @ts-check
// The claims by their recorded verdict. Those that we can show come first.

import { el } from "../frame/dom.js";
import { pick, refill } from "../frame/keyed.js";
import { kindOf, mark } from "./parts.js";

/** @typedef {{ title: string, tests: { within: number | null, findings: Record<string, { verdict: string } | undefined> }[] }} Claim */

const GROUPS = ["Tested fairly", "Tested fairly, but not resolved", "Too small to test here", "Outside checks"];
const verdictOf = (/** @type {Claim} */ claim) => claim.tests[0].findings.recorded?.verdict ?? "not measured";

/** @param {Claim} claim */
function groupOf(claim) {
  const kind = kindOf(verdictOf(claim));
  return GROUPS[claim.tests[0].within === null ? Math.max(0, ["good", "open", "none"].indexOf(kind)) : 3];
}

/**
 * @param {HTMLElement} list @param {Record<string, Claim>} claims @param {Claim} chosen
 * @param {(name: string, claim: Claim) => void} choose
 */
export function drawList(list, claims, chosen, choose) {
  const scrolled = list.scrollTop;
  refill(list, GROUPS.map((group) => {
    const buttons = Object.entries(claims).filter(([, claim]) => groupOf(claim) === group)
      .map(([name, claim]) => pick(name, claim === chosen, () => choose(name, claim), {}, mark(verdictOf(claim)), el("span", {}, claim.title)));
    return buttons.length > 0 && [el("h2", {}, group), buttons];
  }));
  const { offsetTop, offsetHeight } = /** @type {HTMLElement} */ (list.querySelector("[aria-pressed=true]"));
  list.scrollTop = Math.min(offsetTop - offsetHeight, Math.max(scrolled, offsetTop + 2 * offsetHeight - list.clientHeight));
}
