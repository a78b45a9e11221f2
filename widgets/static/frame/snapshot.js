// What is on the screen, as a plain SVG file: real text and shapes that a drawing program can edit.
// It keeps to SVG 1.1, with no style sheet. Elements of class "lab-unsaved" are left out.

import { svg } from "./dom.js";

const INHERITED = [
  "fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "stroke-dasharray", "stroke-linecap", "stroke-linejoin",
  "shape-rendering", "font-size", "font-weight", "font-style", "text-anchor",
];
const GEOMETRY = /^(d|points|transform|[cdr]?[xy]|[xy][12]|r|width|height)$/;
const UNSEEN = ".lab-unsaved, title, details:not([open]) > :not(summary)";
const pixel = document.createElement("canvas").getContext("2d", { willReadFrequently: true });

const hex = (channels) => `#${[...channels].map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
const rounded = (text) => String(text).replace(/\d+\.\d{3,}(e-\d+)?/g, (number) => Number(Number(number).toFixed(2)));

/** A fill or a stroke, with its opacity apart: most SVG programs know neither rgba() nor color-mix(). */
function paint(name, colour, opacity = 1) {
  if (colour === "none" || isClear(colour)) return { [name]: "none" };
  pixel.clearRect(0, 0, 1, 1);
  pixel.fillStyle = colour;
  pixel.fillRect(0, 0, 1, 1);
  const { data } = pixel.getImageData(0, 0, 1, 1);
  return { [name]: hex(data.slice(0, 3)), [`${name}-opacity`]: rounded((opacity * data[3]) / 255) };
}

const isClear = (colour) => /^rgba\(.*, 0\)$/.test(colour);
const type = (style) => ({ "font-size": parseFloat(style.fontSize), "font-weight": style.fontWeight >= 600 ? "bold" : "normal", "font-style": style.fontStyle });

/** A copy of a part of a drawing, with those styles that differ from the ones `above` it. */
function shape(node, above) {
  if (node instanceof Text) return node.data;
  const style = getComputedStyle(node);
  if (node.matches(UNSEEN) || style.display === "none" || style.visibility !== "visible" || style.opacity === "0") return null;
  const hasHalo = node.matches("text, tspan") && style.paintOrder.startsWith("stroke") && style.stroke !== "none";
  const own = {
    ...Object.fromEntries(INHERITED.map((name) => [name, style.getPropertyValue(name).replaceAll("px", "").replace("crispedges", "crispEdges")])),
    ...paint("fill", style.fill, style.fillOpacity), ...paint("stroke", hasHalo ? "none" : style.stroke, style.strokeOpacity), ...type(style),
  };
  const isRoot = node instanceof SVGSVGElement;
  const copy = svg(isRoot ? "g" : node.localName, {
    ...Object.fromEntries([...node.attributes].filter(({ name }) => !isRoot && GEOMETRY.test(name)).map(({ name, value }) => [name, rounded(value)])),
    ...Object.fromEntries(Object.entries(own).filter(([name, value]) => above[name] !== value)),
    opacity: style.opacity !== "1" && style.opacity,
  }, [...node.childNodes].map((child) => shape(child, own)));
  return [hasHalo && node.matches("text") && halo(node, style), copy];
}

/** A patch behind the text. Office programs would paint a real halo over it. */
function halo(text, style) {
  const { x, y, width, height } = text.getBBox();
  const box = { x, y: y + 0.1 * height, width, height: 0.8 * height, rx: 3, transform: text.getAttribute("transform") };
  return svg("rect", { ...box, ...paint("fill", style.stroke, 0.75 * style.opacity), stroke: "none" });
}

function drawing(place, node) {
  const { a, d, e, f } = node.getScreenCTM();
  const { x, y } = place(new DOMRect(e, f));
  return svg("g", { transform: `matrix(${a} 0 0 ${d} ${x} ${y})` }, shape(node, {}));
}

/** A canvas of values as shapes: one path for each colour, in which equal neighbours are joined. */
function cells(place, canvas) {
  const { x, y, width, height } = place(canvas.getBoundingClientRect());
  const [columns, rows] = [canvas.width, canvas.height];
  const colours = new Uint32Array(canvas.getContext("2d").getImageData(0, 0, columns, rows).data.buffer);
  const paths = new Map();
  colours.forEach((colour, at) => {
    if (!colour) return;
    const [left, top] = [at % columns, Math.floor(at / columns)];
    let [wide, tall] = [1, 1];
    const rowBelow = () => colours.subarray(at + tall * columns, at + tall * columns + wide);
    while (left + wide < columns && colours[at + wide] === colour) wide++;
    for (; top + tall < rows && rowBelow().every((each) => each === colour); tall++) rowBelow().fill(0);
    colours.fill(0, at, at + wide);
    paths.set(colour, `${paths.get(colour) ?? ""}M${left} ${top}h${wide}v${tall}h-${wide}z`);
  });
  return svg("g", { transform: `matrix(${width / columns} 0 0 ${height / rows} ${x} ${y})`, "shape-rendering": "crispEdges" },
    [...paths].map(([colour, d]) => {
      const bytes = new Uint8Array(Uint32Array.of(colour).buffer);
      return svg("path", { d, fill: hex(bytes.slice(0, 3)), "fill-opacity": bytes[3] < 255 && (bytes[3] / 255).toFixed(3) });
    }));
}

function line(place, text, box, style) {
  const { x, y, width, height } = place(box);
  const drop = 0.35 * parseFloat(style.fontSize);
  const look = { ...paint("fill", style.color), ...type(style), "text-decoration": style.textDecorationLine !== "none" && style.textDecorationLine };
  if (style.writingMode === "horizontal-tb") return svg("text", { x, y: y + height / 2 + drop, ...look }, text);
  return svg("text", { transform: `translate(${x + width / 2 - drop} ${y}) rotate(90)`, ...look }, text);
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
  const stroke = all && { ...paint("stroke", style.borderTopColor), "stroke-width": parseFloat(style.borderTopWidth) };
  const under = !all && parseFloat(style.borderBottomWidth);
  const over = !all && parseFloat(style.borderTopWidth);
  const [, ring, ringWidth] = style.boxShadow.match(/^(.*) 0px 0px 0px (\d+)px inset$/) ?? [];
  const outline = ring ? { ...paint("stroke", ring), "stroke-width": ringWidth } : style.outlineStyle !== "none" && { ...paint("stroke", style.outlineColor), "stroke-width": parseFloat(style.outlineWidth) };
  return [
    ((all && !isClear(style.borderTopColor)) || !isClear(style.backgroundColor))
      && svg("rect", { x, y, width, height, rx, ...paint("fill", style.backgroundColor), ...stroke }),
    under > 0 && svg("rect", { x, y: y + height - under, width, height: under, ...paint("fill", style.borderBottomColor) }),
    over > 0 && svg("path", {
      d: `M${x} ${y + over / 2}h${width}`, ...paint("stroke", style.borderTopColor), "stroke-width": over,
      "stroke-dasharray": style.borderTopStyle === "dashed" && 2 * over,
    }),
    outline && svg("rect", { x, y, width, height, rx, fill: "none", ...outline }),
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
  return svg("circle", { cx, cy: y + height / 2, r, ...paint("fill", before.backgroundColor) });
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

/** `parts` of a view, as an SVG element that shows the rectangle `frame` of the screen. */
export function snapshot(root, parts = [root], frame = root.getBoundingClientRect()) {
  const place = (box) => ({ x: box.left - frame.left, y: box.top - frame.top, width: box.width, height: box.height });
  let clips = 0;

  function content(node, box, style, seen) {
    if (node instanceof SVGSVGElement) return drawing(place, node);
    if (node instanceof HTMLCanvasElement) {
      if (style.imageRendering === "pixelated") return cells(place, node);
      return svg("image", { ...place(box), href: node.toDataURL(), preserveAspectRatio: "none" }); // BertViz's own picture
    }
    if (node.matches("input, select, textarea")) return field(place, node, box, style);
    return [...node.childNodes].map((child) => (child instanceof Text ? lines(place, child, style) : child instanceof Element && visit(child, seen)));
  }

  /** What is scrolled out of the box that is `seen` stays out of the file. */
  function visit(node, seen) {
    const style = getComputedStyle(node);
    if (node.matches(UNSEEN) || style.display === "none" || style.visibility !== "visible") return null;
    if (style.display === "contents") return [...node.children].map((child) => visit(child, seen));
    const box = node.getBoundingClientRect();
    if (box.height && (box.top > seen.bottom || box.bottom < seen.top || box.left > seen.right)) return null;
    const spills = node instanceof SVGSVGElement || node.scrollWidth > node.clientWidth || node.scrollHeight > node.clientHeight;
    const clip = spills && !style.overflow.includes("visible") && !node.matches("[type=checkbox], [type=range]") && `clip-${clips++}`;
    const inside = [dot(place, node, box, style), content(node, box, style, clip ? box : seen)];
    const whole = [
      [...node.getClientRects()].map((each) => boxes(place, each, style)),
      clip ? [svg("clipPath", { id: clip }, svg("rect", place(box))), svg("g", { "clip-path": `url(#${clip})` }, inside)] : inside,
    ];
    return style.opacity === "1" || node instanceof SVGSVGElement ? whole : svg("g", { opacity: style.opacity }, whole);
  }

  const { width, height } = frame;
  const picture = svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": getComputedStyle(root).fontFamily }, parts.map((part) => visit(part, frame)));
  picture.setAttributeNS("http://www.w3.org/XML/1998/namespace", "xml:space", "preserve");
  return picture;
}

/** The text of its file. XML allows no control characters. */
export const written = (picture) => new XMLSerializer().serializeToString(picture).replace(/[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g, "\ufffd");
