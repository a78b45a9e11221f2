// What is on the screen, as a plain SVG file: real text and shapes that a drawing program can edit.
// Elements of class "lab-unsaved" are left out.

import { svg } from "./dom.js";

const PAINT = [
  "fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "stroke-dasharray",
  "stroke-linecap", "stroke-linejoin", "opacity", "paint-order", "display", "visibility",
];
const TYPE = ["font-family", "font-size", "font-weight", "font-style", "text-anchor", "dominant-baseline"];
const UNSEEN = ".lab-unsaved, details:not([open]) > :not(summary)";
const pixel = document.createElement("canvas").getContext("2d", { willReadFrequently: true });

/** Newer CSS colours, such as those of color-mix(), are unknown to most SVG programs. */
function plainColour(colour) {
  if (!/^(color|oklab|oklch)\(/.test(colour)) return colour;
  pixel.clearRect(0, 0, 1, 1);
  pixel.fillStyle = colour;
  pixel.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = pixel.getImageData(0, 0, 1, 1).data;
  return `rgba(${red}, ${green}, ${blue}, ${(alpha / 255).toFixed(3)})`;
}

const isClear = (colour) => /^rgba\(.*, 0\)$/.test(colour);
const printable = (text) => text.replace(/[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g, "\ufffd");

function drawing(place, node) {
  const copy = node.cloneNode(true);
  const copies = [copy, ...copy.querySelectorAll("*")];
  [node, ...node.querySelectorAll("*")].forEach((part, index) => {
    const style = getComputedStyle(part);
    copies[index].removeAttribute("style");
    for (const name of part.matches("text, tspan") ? [...PAINT, ...TYPE] : PAINT) {
      copies[index].setAttribute(name, plainColour(style.getPropertyValue(name)));
    }
  });
  for (const [name, value] of Object.entries(place(node.getBoundingClientRect()))) copy.setAttribute(name, value);
  copy.setAttribute("overflow", getComputedStyle(node).overflow === "visible" ? "visible" : "hidden");
  return copy;
}

function line(place, text, box, style) {
  const { x, y, height } = place(box);
  const type = Object.fromEntries(TYPE.slice(0, 4).map((name) => [name, style.getPropertyValue(name)]));
  const baseline = y + height / 2 + 0.35 * parseFloat(style.fontSize);
  return svg("text", { x, y: baseline, fill: plainColour(style.color), style: "white-space: pre", ...type }, text);
}

/** One text element for each line that the browser broke the text into. */
function lines(place, node, style) {
  const range = document.createRange();
  const found = [];
  for (const word of node.data.matchAll(/[^\s-]+-?|-/g)) {
    range.setStart(node, word.index);
    range.setEnd(node, word.index + word[0].length);
    const box = range.getClientRects()[0];
    if (!box) continue;
    if (!found.length || Math.abs(found.at(-1).box.top - box.top) > 2) found.push({ box, start: word.index });
    found.at(-1).end = word.index + word[0].length;
  }
  return found.map(({ box, start, end }) => line(place, node.data.slice(start, end), box, style));
}

function boxes(place, box, style) {
  const { x, y, width, height } = place(box);
  const rx = Math.min(parseFloat(style.borderTopLeftRadius), height / 2);
  const all = parseFloat(style.borderTopWidth) && parseFloat(style.borderLeftWidth);
  const stroke = all && { stroke: plainColour(style.borderTopColor), "stroke-width": style.borderTopWidth };
  const fill = isClear(style.backgroundColor) ? "none" : plainColour(style.backgroundColor);
  const under = !all && parseFloat(style.borderBottomWidth);
  return [
    (all || fill !== "none") && svg("rect", { x, y, width, height, rx, fill, ...stroke }),
    under > 0 && svg("rect", { x, y: y + height - under, width, height: under, fill: plainColour(style.borderBottomColor) }),
  ];
}

/** The dot of a colour key is a ::before, which has a style but no node. */
function dot(place, node, box, style) {
  const before = getComputedStyle(node, "::before");
  const r = parseFloat(before.width) / 2;
  if (before.content !== '""' || !r) return null;
  const { x, y, height } = place(box);
  const range = document.createRange();
  range.selectNodeContents(node);
  const text = range.getClientRects()[0];
  const cx = text ? place(text).x - parseFloat(before.marginRight) - r : x + parseFloat(style.paddingLeft) + r;
  return svg("circle", { cx, cy: y + height / 2, r, fill: plainColour(before.backgroundColor) });
}

function field(place, node, box, style) {
  const inside = new DOMRect(box.left + parseFloat(style.paddingLeft) + 1, box.top, box.width, box.height);
  if (node.type === "checkbox") return line(place, node.checked ? "☑" : "☐", box, style);
  if (node.type !== "range") return line(place, node.selectedOptions?.[0]?.text ?? node.value, inside, style);
  const { x, y, width, height } = place(box);
  const share = (node.value - node.min) / (node.max - node.min || 1);
  return [
    svg("rect", { x, y: y + height / 2 - 2, width, height: 4, rx: 2, fill: "#999" }),
    svg("circle", { cx: x + 8 + share * (width - 16), cy: y + height / 2, r: 8, fill: style.accentColor }),
  ];
}

export function snapshot(root) {
  const frame = root.getBoundingClientRect();
  const place = (box) => ({ x: box.left - frame.left, y: box.top - frame.top, width: box.width, height: box.height });
  let clips = 0;

  function visit(node) {
    const style = getComputedStyle(node);
    if (node.matches(UNSEEN) || style.display === "none" || style.visibility !== "visible") return null;
    if (style.display === "contents") return [...node.children].map(visit);
    if (node instanceof SVGSVGElement) return drawing(place, node);
    const box = node.getBoundingClientRect();
    if (node instanceof HTMLCanvasElement) {
      const crisp = `image-rendering: ${style.imageRendering}`;
      return svg("image", { ...place(box), href: node.toDataURL(), preserveAspectRatio: "none", style: crisp });
    }
    const content = node.matches("input, select, textarea")
      ? field(place, node, box, style)
      : [...node.childNodes].map((child) => (child instanceof Text ? lines(place, child, style) : child instanceof Element && visit(child)));
    const clip = style.overflow !== "visible" && !node.matches("[type=checkbox], [type=range]") && `clip-${clips++}`;
    return svg("g", { opacity: style.opacity !== "1" && style.opacity },
      [...node.getClientRects()].map((each) => boxes(place, each, style)),
      clip && svg("clipPath", { id: clip }, svg("rect", place(box))),
      svg("g", { "clip-path": clip && `url(#${clip})` }, dot(place, node, box, style), content));
  }

  const { width, height } = frame;
  const picture = svg("svg", { width, height, viewBox: `0 0 ${width} ${height}` }, visit(root));
  return printable(new XMLSerializer().serializeToString(picture));
}
