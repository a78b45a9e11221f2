// BertViz: its own head, model and neuron views of our model, in a sandboxed frame.

import { segments } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { MAP_HEADER, mapRows } from "./side.js";

const HOW = {
  head: "BertViz's head view: point at a word, and click the coloured squares to add heads.",
  model: "BertViz's model view: click any head to enlarge it.",
  neuron: "BertViz's neuron view: point at a word on the left and press its ⊕ to see queries and keys.",
};

async function keepCopy(copy, frame, drawing) {
  const image = new Image();
  image.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(drawing)}`;
  await image.decode();
  const { clientWidth, clientHeight } = frame;
  const scale = Math.min(1, clientHeight / image.height, clientWidth / image.width);
  Object.assign(copy, { width: 2 * scale * image.width, height: 2 * scale * image.height });
  copy.style.width = `${scale * image.width}px`;
  copy.getContext("2d").drawImage(image, 0, 0, copy.width, copy.height);
}

export function bertvizTab(page, details) {
  let side, shown, onCopied;
  let inside; // the choices that the frame shows
  const frame = el("iframe", { class: "lab-fill lab-unsaved", sandbox: "allow-scripts", title: "BertViz" });
  const copy = el("canvas", { width: 1, height: 1 }); // lies under the frame, and is what Save sees
  const root = el("div", { class: "column" },
    el("div", { class: "lab-row" },
      segments(page, "bertviz", "BertViz view",
        [["head", "Head view"], ["model", "Model view"], ["neuron", "Neuron view"]]),
      el("small", {}, "BertViz counts layers and heads from 0, so its numbers are one less than ours.")),
    el("div", { class: "lab-content bertviz" }, copy, frame));

  /** { layer, heads, sentences }, counted from 0. The selected head comes first. */
  function choices() {
    const { layer, column } = side.headPlace();
    const further = page.settings.further_heads.map((head) => head - 1).filter((head) => head < side.heads && head !== column);
    return { layer, heads: [column, ...further], sentences: page.settings.sentences };
  }

  function adopt({ layer, heads, sentences }) {
    const before = choices();
    const [selected] = before.heads;
    const column = heads.includes(selected) ? selected : heads[0];
    const further = heads.filter((head) => head !== column);
    const isHeadView = page.settings.bertviz === "head"; // the others have no further heads
    const kept = isHeadView ? further.map((head) => head + 1) : page.settings.further_heads;
    const changes = { further_heads: kept, sentences };
    if (layer === before.layer && column === selected) page.set(changes);
    else side.choose({ layer, column }, "", changes);
    inside = JSON.stringify(choices()); // so the frame is not loaded again
  }

  function hear({ source, data }) {
    if (source !== frame.contentWindow) return;
    if (data.drawing) keepCopy(copy, frame, data.drawing).then(() => onCopied?.());
    if (data.choices) adopt(data.choices);
    if (data.key) frame.dispatchEvent(new KeyboardEvent("keydown", { key: data.key, bubbles: true }));
  }
  addEventListener("message", hear, { signal: page.closing.signal });

  function draw(sides) {
    [side] = sides;
    const { bertviz } = page.settings;
    const most = page.data.bertvizTokens;
    const refusal = side.tokens.length > most
      ? `BertViz draws every weight as a shape, so it is offered for up to ${most} tokens `
        + `and this text has ${side.tokens.length}: shorten it.`
      : bertviz === "neuron" && !side.offers("internals")
        && `${side.model.label} does not show its queries and keys: choose BERT or GPT-2.`;
    const found = refusal ? { problem: refusal } : details.get(["bertviz", bertviz]);
    if (!found.value) return found;
    if (shown !== found.value || inside !== JSON.stringify(choices())) {
      [shown, inside] = [found.value, JSON.stringify(choices())];
      const start = JSON.stringify({ ...choices(), keys: page.tour?.view.keys });
      frame.srcdoc = shown.replace("<script>", () => `<script>const labStart = ${start};</script><script>`);
      if (page.figure) page.until(new Promise((resolve) => { onCopied = resolve; }));
      else if (frame.isConnected) page.until(new Promise((resolve) => { frame.onload = resolve; setTimeout(resolve, 10_000); }));
    }
    page.notice(HOW[bertviz]);
    page.credit("BertViz: Jesse Vig, 2019 (Apache 2.0)");
  }

  const table = () => [MAP_HEADER, ...mapRows(side, side.headPlace(), side.map(side.headPlace()).value)];
  return { root, draw, table, options: ["mask"] };
}
