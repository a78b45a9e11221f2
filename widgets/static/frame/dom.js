// Building elements. Text always goes in as text, never as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return replace(node, children);
}

export function el(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Set a node's children. Lists are flattened; null, undefined and false are skipped. */
export function replace(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

/** Even the same text would make the browser lay the whole view out again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
  return text;
}

/** Likewise, it sets only those that differ. */
export function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
  }
  return node;
}

const ruler = document.createElement("canvas").getContext("2d");

export function textWidth(text, pixels, weight = 400) {
  ruler.font = `${weight} ${pixels}px -apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, Arial, sans-serif`;
  return ruler.measureText(text).width;
}

/** The text, ended with "…" if it is wider than `room`. */
export function shortened(text, room, pixels, weight) {
  const letters = [...text];
  if (textWidth(text, pixels, weight) <= room) return text;
  while (letters.length && textWidth(`${letters.join("")}…`, pixels, weight) > room) letters.pop();
  return `${letters.join("")}…`;
}

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** The theme's nth colour for categories, by name and as CSS. They are told apart by colour-blind viewers. */
export const colourName = (index) => (index >= 0 && index < 7 ? `c${index}` : "grey");
export const colour = (index) => `var(--lab-${colourName(index)})`;
