// Labelled controls, each bound to one setting.

import { el, replace, setText } from "./dom.js";
import { placeOverView } from "./notebook.js";

const NEEDS_MODEL = "This needs the model: open the app to change it.";
const OTHER = "\u0000other";

/** In a saved page, switch off a control that needs Python, and say why. */
export function needsModel(page, control, name) {
  if (page.canSet(name)) return control;
  for (const node of [control, ...control.querySelectorAll("*")]) {
    if ("disabled" in node) node.disabled = true;
    if (node.title) node.title = NEEDS_MODEL;
    if (node.placeholder) node.placeholder = "This needs the model";
  }
  control.title = NEEDS_MODEL;
  return control;
}

const fieldOf = (classes) => (label, ...controls) => el("label", { class: classes }, el("span", {}, label), controls);
export const labelled = fieldOf("lab-field");
export const wideField = fieldOf("lab-field lab-wide");
export const sliderField = fieldOf("lab-field lab-slider");

/** Hide a control unless `isWanted(settings)`. */
export function shownWhen(page, isWanted, control) {
  page.watch(() => { control.hidden = !isWanted(page.settings); });
  return control;
}

export function button(label, onclick, attributes) {
  return el("button", { type: "button", onclick, ...attributes }, label);
}

/** A button that is shown as pressed while `isPressed()`. */
export function stateButton(page, label, onclick, isPressed, attributes) {
  const node = button(label, onclick, attributes);
  page.watch(() => node.setAttribute("aria-pressed", isPressed()));
  return node;
}

/**
 * A menu. `options` is a list of [value, text], or a function that gives one. With `other`, a
 * placeholder, its last entry opens a box to type any value, which is sent on Enter or on leaving
 * the box. `also` gives further settings to change.
 */
export function choice(page, name, label, options, { other, also = () => ({}) } = {}) {
  let entries = [];
  let isTyped = false; // the box holds a value that is yet to be sent
  const choose = (value) => page.set({ [name]: value, ...also(value) });
  const typing = (on) => {
    [menu.hidden, box.hidden] = [on, !on];
    (on ? box : menu).focus();
    if (on) box.select();
    menu.selectedIndex = entries.findIndex(([value]) => value === page.settings[name]);
  };
  const leaveBox = () => {
    if (isTyped && box.value.trim()) choose(box.value.trim());
    isTyped = false;
    [menu.hidden, box.hidden] = [false, true];
  };
  const menu = el("select", {
    "aria-label": label,
    onchange: () => {
      const [value] = entries[menu.selectedIndex];
      if (value === OTHER) typing(true);
      else choose(value);
    },
  });
  const box = el("input", {
    type: "text", hidden: true, placeholder: other, "aria-label": `${label}: ${other}`, spellcheck: "false",
    onkeydown: (event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault(); // or the menu, which gets the focus back, would open
      isTyped = event.key === "Enter";
      leaveBox();
      typing(false);
    },
    oninput: () => { isTyped = true; },
    onblur: () => document.hasFocus() && leaveBox(), // a visit to another window leaves it open
  });
  page.watch(() => {
    const current = page.settings[name];
    const fresh = [...(typeof options === "function" ? options() : options)];
    if (!fresh.some(([value]) => value === current)) fresh.push([current, String(current)]);
    if (other) fresh.push([OTHER, "Other…"]);
    if (JSON.stringify(fresh) !== JSON.stringify(entries)) {
      entries = fresh;
      replace(menu, entries.map(([value, text]) => el("option", { value: value === OTHER ? "other" : value }, text)));
    }
    menu.selectedIndex = entries.findIndex(([value]) => value === current);
  });
  return needsModel(page, labelled(label, menu, other && box), name);
}

/** `none` names an entry for no model. `statics` adds the embedding table of the main model. */
export function modelChoice(page, name, label, { none, statics = false, also } = {}) {
  async function lookAgain() { // another tab may have saved a run, or downloaded a model
    page.kernel.models = await page.ask("models").catch(() => page.kernel.models);
    page.refresh();
  }
  const options = () => {
    const loaded = (page.data?.models ?? []).map((model) => [model.name, model.label]);
    const known = new Map([...page.kernel.models.names, ...loaded]);
    const [main, sizes] = [page.settings.model, page.kernel.models.sizes];
    if (statics && !main.startsWith("static:")) known.set(`static:${main}`, `${known.get(main) ?? main} static`);
    const entries = [...known].map(([value, text]) => {
      const size = value !== page.settings[name] && sizes[value];
      return [value, size ? `${text} (${size} MB download)` : text];
    }).sort(([a], [b]) => Object.hasOwn(sizes, a) - Object.hasOwn(sizes, b)); // those at hand come first
    return none ? [["", none], ...entries] : entries;
  };
  const field = choice(page, name, label, options, { other: page.spec.visitor ? undefined : "hub id, folder or vector file", also });
  if (page.live) {
    for (const event of ["pointerenter", "focusin"]) field.addEventListener(event, lookAgain);
    page.whenInFront(lookAgain);
  }
  return field;
}

/** A row of buttons of which one is pressed. `options` is a list of [value, text]. */
export function segments(page, name, label, options, { also = () => ({}) } = {}) {
  const buttons = options.map(([value, text]) => (
    stateButton(page, text, () => page.set({ [name]: value, ...also(value) }), () => value === page.settings[name])));
  return needsModel(page, el("div", { class: "lab-segments", role: "group", "aria-label": label }, buttons), name);
}

export function toggle(page, name, label, title, { also = () => ({}), value = () => page.settings[name] } = {}) {
  const box = el("input", { type: "checkbox", onchange: () => page.set({ [name]: box.checked, ...also(box.checked) }) });
  page.watch(() => { box.checked = value(); });
  return needsModel(page, el("label", { class: "lab-field", title }, box, el("span", {}, label)), name);
}

/**
 * `max` may be a function. A local setting follows the thumb; another is sent when it is let go,
 * unless it is `live`. `stops()` gives the only values, evenly spaced; `value()` stands for the setting.
 */
export function slider(page, name, label, options) {
  const { min = 0, max, step = 1, format = String, stops, live = false, also = () => ({}), value = () => page.settings[name] } = options;
  const shown = el("output");
  let held = false;
  const atThumb = () => (stops ? stops()[range.valueAsNumber] : range.valueAsNumber);
  const send = () => page.set({ [name]: atThumb(), ...also(atThumb()) });
  const show = (number) => range.setAttribute("aria-valuetext", setText(shown, format(number)));
  const range = el("input", {
    type: "range", min, step, "aria-label": label,
    oninput: () => {
      show(atThumb());
      held = !live && !page.kernel.local.has(name);
      if (!held) send();
    },
    onchange: () => {
      if (held) send();
      held = false;
    },
  });
  page.watch(() => {
    const gaps = stops?.().map((stop) => Math.abs(stop - value()));
    const top = String(stops ? gaps.length - 1 : typeof max === "function" ? max() : max);
    if (range.max !== top) range.max = top;
    if (!held) range.value = stops ? gaps.indexOf(Math.min(...gaps)) : value();
    show(stops && !held ? value() : atThumb());
  });
  return needsModel(page, sliderField(label, range, shown), name);
}

/** Refuse an over-long paste before the browser spends seconds laying it out. */
export function guardPaste(page, box, name) {
  box.addEventListener("paste", (event) => {
    const complaint = page.overLimit({ [name]: event.clipboardData.getData("text") });
    if (!complaint) return;
    event.preventDefault();
    page.complain(complaint);
  });
}

/** A text that is sent on Enter or on leaving the box. If it is refused, it stays to be mended. */
export function textBox(page, name, label, { placeholder, rows, also = () => ({}) } = {}) {
  let known;
  const send = () => {
    known = box.value;
    page.set({ [name]: box.value, ...also(box.value) });
  };
  const box = el(rows ? "textarea" : "input", {
    type: !rows && "text", rows, placeholder, "aria-label": label, spellcheck: "false",
    onchange: () => box.value !== known && send(),
    onkeydown: (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      send();
    },
  });
  guardPaste(page, box, name);
  page.watch(() => {
    if (known !== undefined && (page.failed || known === page.settings[name])) return;
    box.value = known = page.settings[name];
  });
  return needsModel(page, wideField(label, box), name);
}

/** A titled box of the picture. Fill `.content`; `.title` and `.aside` head it.
 * Set `.root.table` if its CSV file should hold other rows than its screen's. */
export function panel(className, title = "") {
  const parts = { title: el("h2", {}, title), aside: el("span", { class: "lab-aside" }), content: el("div", { class: "lab-content" }) };
  const head = el("div", { class: "lab-panel-head" }, parts.title, parts.aside);
  return { ...parts, root: el("div", { class: `lab-panel ${className}` }, head, parts.content) };
}

/** A new box that fills a panel's content. */
export function boxIn({ content }, className, attributes) {
  return content.appendChild(el("div", { class: `lab-fill ${className}`, ...attributes }));
}

/** A sentence that fills a panel's content, in place of its picture. */
export const explanation = (sentence) => el("p", { class: "lab-fill lab-explanation" }, sentence);
export const explain = (host, sentence) => replace(host, explanation(sentence));

/** A modal box over the view. Call `.showModal()` on it. */
export function dialog(page, title, ...content) {
  const box = el("dialog", { class: "lab-dialog lab-unsaved", "aria-label": title },
    el("div", { class: "lab-panel-head" }, el("h2", {}, title), button("Close", () => box.close())),
    content);
  const show = box.showModal.bind(box);
  box.showModal = () => {
    placeOverView(box, page.root);
    show();
  };
  page.root.append(box);
  return box;
}
