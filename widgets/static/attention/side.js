// One text in one model: its units, its maps, and which of them the settings select.
// A map's "column" is a head counted from 0; the layer's mean and the rollout follow the heads.

import { range } from "../frame/numbers.js";
import { withHeadOff } from "./carried.js";

export const FULL = 65535; // a weight of 1, as it is sent

export class Side {
  constructor(page, details, index) {
    const { sides, models } = page.data;
    Object.assign(this, { page, details, index }, sides[index]);
    this.model = models[index];
    this.units = this.units.map(([label, start, stop, special, sentence], at) => (
      { label, start, stop, special, sentence, at }));
    this.isPair = this.units.some(({ sentence }) => sentence === 1);
  }

  offers(what) { return this.model.offers.includes(what); }

  /** The selected { layer, column }. `prefix` is "other_" for the right half of Compare. */
  place(prefix = "") {
    const [layer, head] = ["layer", "head"].map((name) => this.page.settings[prefix + name]);
    // Two different heads that a small model lacks must not both become its last.
    const last = prefix && head > this.heads && this.page.settings.head > head ? Math.max(1, this.heads - 1) : this.heads;
    const column = head > 0 ? Math.min(head, last) - 1 : this.heads - head;
    return { layer: Math.min(layer, this.layers) - 1, column };
  }

  /** The selected place, or the layer's last head if a summary is selected. */
  headPlace() {
    const { layer, column } = this.place();
    return { layer, column: Math.min(column, this.heads - 1) };
  }

  /** `also` holds further settings to change. */
  choose({ layer, column }, prefix = "", also = {}) {
    const head = column < this.heads ? column + 1 : this.heads - column;
    const following = !prefix && { ...withHeadOff(this, { layer, column }), further_heads: [] };
    this.page.set({ [`${prefix}layer`]: layer + 1, [`${prefix}head`]: head, ...following, ...also });
  }

  nameOf({ layer, column }) {
    if (column < this.heads) return `Head ${layer + 1}-${column + 1}`;
    return column === this.heads ? `Mean of layer ${layer + 1}` : `Rollout to layer ${layer + 1}`;
  }

  everyHead() { return range(this.layers).flatMap((layer) => range(this.heads).map((column) => ({ layer, column }))); }

  unitAt(token) { return this.units.find(({ start, stop }) => start <= token && token < stop); }

  /** The units that the A/B filter leaves as queries (0) or as keys (1). */
  filtered(role) {
    const letter = this.isPair ? this.page.settings.sentences[role] : "";
    return this.units.filter(({ sentence }) => !"AB".includes(letter || "-") || "AB"[sentence] === letter);
  }

  /** { value } holds `weight(query, key)` and the units of both axes. A long text's map is asked for. */
  map({ layer, column }, lane = "map") {
    const found = this.whole ? {} : this.details.get(["map", this.index, layer, column], lane);
    const values = this.whole ? this.maps.row(layer, column) : found.value?.values;
    if (!values) return found;
    const size = this.units.length;
    const weight = (query, key) => values[query.at * size + key.at] / FULL;
    return { value: { weight, queries: this.filtered(0), keys: this.filtered(1), causal: this.causal } };
  }
}

/** The heaviest weight from one typed unit to another, or null. Under the causal mask the first token does
 * not count: it is all that the second can see, and where heads rest when they have nothing to do. */
export function strongestLink({ weight, queries, keys, causal }) {
  let best = null;
  for (const query of queries) {
    for (const key of keys) {
      if (query.special || key.special || query === key || (causal && key.start === 0)) continue;
      if (weight(query, key) > (best?.weight ?? 0)) best = { query, key, weight: weight(query, key) };
    }
  }
  return best;
}

/** A map as rows of a table. */
export function mapRows(side, place, { weight, queries, keys }) {
  return queries.flatMap((query) => keys.map((key) => (
    [side.model.name, side.nameOf(place), query.start, query.label, key.start, key.label, weight(query, key)])));
}

export const MAP_HEADER = ["model", "map", "query_position", "query", "key_position", "key", "weight"];
