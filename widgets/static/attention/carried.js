// @ts-check
// A head or a word that is chosen on one tab is also where the other tabs open.
// A saved page holds one prediction only, so there Switch off stays as it is.

/** @typedef {{ layer: number, column: number }} Place */
/** @import { Page } from "../frame/page.js" */

/** @param {Place} place */
export const idOf = ({ layer, column }) => `${layer + 1}-${column + 1}`;

/**
 * The settings that make a token the query, and the token to predict.
 * @param {Page} page
 * @param {number} token a position, or -1 for none
 */
export const withToken = (page, token) => ({ query: token, ...(page.live && { blank: token }) });

/**
 * The settings for a link from one token to another.
 * @param {Page} page
 * @param {number} source
 * @param {number} target
 */
export const withLink = (page, source, target) => ({ habit: "link", source, target, ...withToken(page, source) });

/**
 * The setting that switches a newly chosen head off, unless the user has switched others.
 * @param {{ page: Page, heads: number, headPlace(): Place }} side
 * @param {Place} place
 */
export function withHeadOff(side, place) {
  const { live, settings, spec } = side.page;
  const isUntouched = [spec.opening.off, [], [idOf(side.headPlace())]].some((off) => `${off}` === `${settings.off}`);
  return live && isUntouched ? { off: [idOf({ ...place, column: Math.min(place.column, side.heads - 1) })] } : {};
}
