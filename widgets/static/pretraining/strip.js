// The probe sentence. Above it, where the guess for one token looks. Below each token, its
// probability from the first snapshot to the one shown, and the model's top guess.

import { el, replace, shortened, svg, textWidth } from "../frame/dom.js";
import { percent } from "../frame/numbers.js";
import { shownHead } from "./parts.js";

function history({ snapshots, steps, probe }, place, at, width, height) {
  const span = Math.max(1, steps - snapshots[0]);
  const points = snapshots.slice(0, at + 1).map((step, index) =>
    [((step - snapshots[0]) / span) * width, (1 - probe.right.at(index, place)) * height].map((each) => each.toFixed(1)));
  return svg("path", { class: "history", d: `M0,${height}L${points.join("L")}V${height}Z` });
}

function arcs({ attention, askers }, at, token, head, centres, bottom, em) {
  const asker = askers[token];
  const weights = attention.row(at, ...shownHead(attention, head), asker);
  return [...weights].map((weight, key) => {
    if (weight < 8) return null;
    const [from, to] = [centres[asker], centres[key]];
    const rise = Math.min(1.25 * bottom, 1.1 * em + 0.12 * Math.abs(to - from));
    const bulge = key === asker ? 0.9 * em : 0;
    return svg("path", {
      class: "arc", "stroke-width": 1 + (0.45 * em * weight) / 255, "stroke-opacity": 0.3 + (0.7 * weight) / 255,
      d: `M${from},${bottom}C${from - bulge},${bottom - rise} ${to + bulge},${bottom - rise} ${to},${bottom}`,
    });
  });
}

export function drawStrip(page, host, { width, height, em }, { at, token }) {
  const { run } = page.data;
  const { probe } = run;
  const [large, small] = [1.25 * em, 0.9 * em];
  const least = probe.tokens.map((text, place) =>
    Math.max(textWidth(text, large, 600) + 0.7 * em, probe.askers[place] < 0 ? 0 : (probe.unknown[place] ? 4.4 : 3.7) * em));
  const needed = least.reduce((sum, each) => sum + each);
  const spare = Math.min(2.5 * em, Math.max(0, width - needed) / least.length);
  const whole = Math.max(width, needed);
  const tall = needed > width ? height - em : height; // room for a scroll bar
  let x = (whole - needed - spare * least.length) / 2;
  const boxes = least.map((each) => ({ left: (x += each + spare) - each - spare, size: each + spare }));
  const top = probe.attention ? 0.25 * tall : 0.1 * tall;
  const [plotTop, plotHeight] = [top + 1.75 * em, tall - top - 3.15 * em];

  const columns = probe.tokens.map((text, place) => {
    const { left, size } = boxes[place];
    const label = (kind, y, pixels, content) =>
      svg("text", { class: kind, x: size / 2, y, "font-size": pixels, "text-anchor": "middle" }, content);
    const word = label("word", top + 1.25 * em, large, text);
    const moved = { transform: `translate(${left},0)` };
    if (probe.askers[place] < 0) return svg("g", { class: "given", ...moved }, word);
    const right = probe.right.at(at, place);
    const best = probe.words[probe.guesses.at(at, place, 0)];
    const figure = probe.unknown[place] ? "unknown" : percent(right, { finest: 0 });
    const choose = () => page.set({ token: place });
    const inner = size - 0.5 * em;
    return svg("g", {
      ...moved, class: `token ${best === text ? "right" : ""}`, role: "button", tabindex: 0, "data-key": place,
      "aria-pressed": String(place === token), "aria-label": `${text}: ${figure}; top guess ${best}`, onclick: choose,
      onkeydown: (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), choose()),
    },
    svg("rect", { class: "frame", x: 1, y: top, width: size - 2, height: tall - top - 1, rx: 0.4 * em }),
    word,
    svg("g", { transform: `translate(${0.25 * em},${plotTop})` },
      svg("rect", { class: "plot", width: inner, height: plotHeight, rx: 2 }),
      !probe.unknown[place] && history(run, place, at, inner, plotHeight)),
    label("figure", plotTop + plotHeight / 2 + 0.35 * small, probe.unknown[place] ? 0.8 * em : small, figure),
    label("best", tall - 0.4 * em, small, shortened(best, size - 4, small, 600)));
  });
  const centres = boxes.map(({ left, size }) => left + size / 2);
  replace(host, el("div", {}, svg("svg", { width: whole, height: tall },
    probe.attention && token >= 0 && arcs(probe, at, token, page.settings.head, centres, top, em), columns)));
}
