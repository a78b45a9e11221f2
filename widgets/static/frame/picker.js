// The one way to bring data into a view: choose, upload or paste, with a preview first.

import { button, dialog, labelled, needsModel } from "./controls.js";
import { el, replace, setText } from "./dom.js";
import { LabelList } from "./label-list.js";
import { drawPreview } from "./preview.js";
import { uploadProblem } from "./upload.js";

const MOST_PASTED = 5e6; // characters
const MENUS = { split: "Split", header: "First row", encoding: "Encoding", sheet: "Sheet", task: "Task", decimal: "Decimal mark", layout: "Layout" };
// The choices that no longer hold once another is changed, as the columns then have other names or cells.
const COLUMNS = ["text", "join", "pair", "label", "drop", "merge"];
const OUTDATES = { header: COLUMNS, encoding: COLUMNS, sheet: [...COLUMNS, "task", "header", "split"], label: ["task", "drop", "merge"] };
const NO_CLASSES = ["choice", "coreference"]; // their labels point at a choice

class Picker {
  constructor(page, options) {
    Object.assign(this, { page, options });
    this.sets = el("div", { class: "lab-sets" });
    this.shown = el("div", { class: "lab-preview", "aria-live": "polite" });
    this.use = button("Use this", () => this.accept(), { class: "lab-primary", disabled: true });
    const path = el("input", {
      type: "text", hidden: Boolean(page.spec.visitor), placeholder: "A path or a hub id, then Enter", "aria-label": "Path or hub id", spellcheck: "false",
      onkeydown: (event) => event.key === "Enter" && path.value.trim() && this.preview(path.value.trim()),
    });
    const file = el("input", { type: "file", "aria-label": "File to upload", onchange: () => this.upload(file.files[0]).then(() => { file.value = ""; }) });
    this.pasted = el("textarea", {
      "aria-label": "Pasted text", spellcheck: "false", wrap: "off",
      placeholder: options.paste?.hint ?? (options.kind === "corpus" ? "Any running text" : "Rows copied from a spreadsheet, with or without their header"),
      oninput: () => this.pasteChanged(),
      onpaste: (event) => {
        if (event.clipboardData.getData("text").length <= MOST_PASTED) return;
        event.preventDefault();
        this.say("That is too much to paste: save it as a file, and upload that.", true);
      },
    });
    this.tabs = {
      Choose: el("div", {}, this.sets, path),
      Upload: el("div", {}, el("label", { class: "lab-drop" }, "Choose a file, or drop it here",
        el("small", {}, "Text, CSV, TSV, Excel, JSON, Parquet or CoNLL, or a zipped folder. It stays on the computer that runs the lab."), file)),
      Paste: el("div", {}, this.pasted),
    };
    this.tabButtons = Object.keys(this.tabs).map((name) => button(name, () => this.show(name)));
    this.box = dialog(page, options.label,
      el("div", { class: "lab-picker" },
        el("div", {}, el("div", { class: "lab-segments", role: "group", "aria-label": "Way in" }, this.tabButtons), Object.values(this.tabs)),
        this.shown),
      el("div", { class: "lab-row lab-picker-foot" }, options.extra, this.use));
    this.box.addEventListener("close", () => this.asking?.abort());
  }

  async open() {
    this.options.onOpen?.();
    this.pasted.value ||= this.options.paste?.text() ?? "";
    if (!this.action) this.show(this.tab ?? "Choose"); // otherwise the last preview still stands
    this.box.showModal();
    const { kind, builtIn, accepts = () => true } = this.options;
    const fits = (set) => (kind === "corpus" || !set.corpus) && accepts(set);
    const order = (set) => -4 * set.available - 2 * (set.corpus && kind === "corpus") - set.builtin;
    const sets = (await this.page.ask("data-sets")).filter(fits).sort((a, b) => order(a) - order(b));
    const files = await this.page.ask("own-files");
    const entry = (name, about, onclick) => button([el("b", {}, name), el("small", {}, about)], onclick, { title: about });
    replace(this.sets,
      builtIn && entry(builtIn, "built in", () => this.offer(() => this.options.onPick(""), `${builtIn}: the examples that this view opens with.`)),
      files.map(({ name, path }) => entry(name, "your upload", () => this.preview(path))),
      sets.map((set) => entry(set.name, `${set.available ? "" : "download · "}${set.about}`, () => this.preview(set.name, {}, set))));
  }

  show(name) {
    this.tab = name;
    Object.entries(this.tabs).forEach(([each, node], index) => {
      node.hidden = each !== name;
      this.tabButtons[index].setAttribute("aria-pressed", each === name);
    });
    this.offer(null, "A preview appears here.");
    if (name === "Paste") this.pasteChanged();
  }

  say(sentence, isError = false) {
    replace(this.shown, el("p", isError ? { class: "lab-problem", role: "alert" } : { class: "lab-explanation" }, sentence));
  }

  /** `action` is what "Use this" does, or null while there is nothing to use. */
  offer(action, sentence) {
    this.asking?.abort();
    clearTimeout(this.pause);
    this.action = action;
    this.use.disabled = !action;
    if (sentence) this.say(sentence);
  }

  accept() {
    this.action();
    this.box.close();
  }

  /** The answer, or null after showing why there is none. */
  async ask(name, question, bytes) {
    this.offer(null);
    this.asking = new AbortController();
    const [doing, bar] = [el("span", {}, "Reading…"), el("progress", { "aria-label": "Progress" })];
    replace(this.shown, el("div", { class: "lab-explanation" }, doing, bar, button("Stop", () => this.offer(null, "Stopped."))));
    const progress = (what, share) => {
      doing.textContent = what;
      if (share != null) bar.value = share;
    };
    try {
      return await this.page.ask(name, question, { bytes, progress, signal: this.asking.signal });
    } catch (error) {
      this.say(error.message, true);
      return null;
    }
  }

  async preview(source, choices = {}, set = null, before = null) {
    const refocus = this.keepFocus();
    await this.draw(source, choices, set, before);
    refocus();
  }

  /** A choice draws the preview anew. What this returns puts the keyboard back where it was. */
  keepFocus() {
    const places = () => [...this.shown.querySelectorAll("[data-place]")];
    const place = places().find((node) => node.matches(":focus-within"))?.dataset.place;
    return () => {
      if (!place || this.box.querySelector(":focus")) return;
      const node = places().findLast((each) => each.dataset.place === place) ?? this.shown;
      node.querySelector("select, button")?.focus();
    };
  }

  async draw(source, choices, set, before) {
    const found = await this.ask("preview", { source, choices, kind: this.options.kind, pasted: this.tab === "Paste" });
    const row = (...menus) => el("div", { class: "lab-row" }, menus);
    const undo = before && button("Undo that choice", () => this.preview(source, before, set));
    if (!found) return undo && this.shown.append(row(undo));
    const change = (changes) => this.preview(source, { ...choices, ...changes }, set, choices);
    const choose = (role, value) => {
      const kept = Object.fromEntries(Object.entries(choices).filter(([name]) => !OUTDATES[role]?.includes(name)));
      if (kept.join && COLUMNS.includes(role)) kept.join = kept.join.filter((name) => name !== value);
      return this.preview(source, { ...kept, [role]: value }, set, choices);
    };
    const field = (name, control) => el("div", { "data-place": control.ariaLabel }, labelled(name, control));
    const menu = (role, names, current, titles = {}) => field(role === "header" ? "first row" : role, el("select",
      { "aria-label": MENUS[role] ?? `Column of the ${role}`, onchange: ({ target }) => choose(role, target.value) },
      !names.includes(current) && el("option", { selected: true, disabled: true }, "choose…"),
      names.map((name) => el("option", { value: name, selected: name === current }, Object.hasOwn(titles, name) ? titles[name] : name))));
    const firstRow = (value) => menu("header", ["yes", "no"], value, { yes: "header", no: "data" });
    if (found.doubt) {
      this.say(found.doubt, true);
      return this.shown.append(row(menu(found.role, found.options), undo));
    }
    if (found.problem) {
      const hasHeader = found.columns.some((name, index) => name !== String(index + 1));
      const isGrid = !set && /\.(csv|tsv|xlsx)$/i.test(source);
      const columns = found.role === "label" ? ["none", ...found.columns] : found.columns;
      this.say(`Which column holds the ${found.role}?`, true);
      return this.shown.append(row(menu(found.role, columns), isGrid && firstRow(hasHeader ? "yes" : "no"), undo), el("small", {}, found.problem));
    }
    const roles = set || found.columns.length < 2 ? [] : this.options.kind === "corpus" ? ["text"] : ["text", "pair", "label"];
    const isOpen = ([role, { options }]) => (role === "task" || (!set && options.length > 1))
      && !(role === "encoding" && this.tab === "Paste") && !(["task", "decimal"].includes(role) && this.options.kind !== "examples");
    const free = found.columns.filter((name) => !Object.values(found.chosen).includes(name));
    const joinMenu = (current, index) => field(index ? "and with" : "joined with", el("select",
      {
        "aria-label": index ? `Column ${index + 1} joined with the text` : "Column joined with the text",
        onchange: ({ target }) => change({ text: found.chosen.text, join: found.joined.toSpliced(index, 1, target.value).filter(Boolean) }),
      },
      el("option", { value: "" }, "none"),
      found.columns.filter((name) => name === current || free.includes(name)).map((name) => el("option", { value: name, selected: name === current }, name))));
    const joinMenus = found.rows[0]?.words ? [] : [...found.joined, ...(free.length ? [""] : [])].map(joinMenu);
    const canRelabel = this.options.kind === "examples" && found.kind === "examples" && !NO_CLASSES.includes(found.task);
    replace(this.shown,
      drawPreview(found, row(
        found.splits.length > 1 && menu("split", found.splits, found.split),
        roles.map((role) => (role === "text"
          ? [menu(role, found.columns, found.chosen.text), joinMenus]
          : menu(role, ["none", ...found.columns], found.chosen[role] ?? "none"))),
        Object.entries(found.settled).filter(isOpen).map(([role, how]) => (role === "header" ? firstRow(how.value) : menu(role, how.options, how.value, how.titles)))),
      canRelabel ? new LabelList(found, change) : null),
      set && !set.builtin && el("small", {}, `${set.credit} · licence: ${set.licence}`));
    this.offer(() => this.options.onPick(found.source));
  }

  async upload(file) {
    if (!file) return;
    this.offer(null);
    const problem = uploadProblem(this.page, file);
    if (problem) return this.say(problem, true);
    const path = await this.ask("upload", { name: file.name }, await file.arrayBuffer());
    if (path) await this.preview(path);
  }

  pasteChanged() {
    const text = this.pasted.value;
    const { paste, kind } = this.options;
    if (!text.trim()) return this.offer(null, "A preview appears here.");
    if (paste) {
      paste.onInput?.(text);
      this.offer(() => paste.onPaste(text));
      this.pause = setTimeout(async () => {
        const found = await paste.preview(text).catch((error) => this.say(error.message, true));
        if (found && this.tab === "Paste" && this.pasted.value === text) replace(this.shown, drawPreview(found));
      }, 300);
      return;
    }
    this.offer(null);
    const ending = kind === "corpus" ? "txt" : text.includes("\t") ? "tsv" : /^\s*[[{]/.test(text) ? "json" : "csv";
    this.pause = setTimeout(() => this.upload(new File([text], `pasted.${ending}`)), 500);
  }
}

/**
 * A button that opens the picker. The view's Python side must offer `picker_answers`.
 *
 * name: the setting that holds the source. label. kind: "corpus", "examples",
 * or "unlabelled" for examples that need no label.
 * shown(): the source's short name. onPick(source): by default, sets the setting.
 * accepts(set): which named sets to list. builtIn: the name of an entry whose source is "".
 * extra: further controls. onOpen(). paste: { hint, text(), onInput(text), preview(text), onPaste(text) }
 * to keep pasted text in the view itself.
 */
export function dataPicker(page, options) {
  const onPick = (source) => page.set({ [options.name]: source });
  const fileName = () => page.settings[options.name].split("::")[0].split(/[\\/]/).at(-1) || options.builtIn;
  let picker;
  const opener = button("", () => (picker ??= new Picker(page, { onPick, ...options })).open(), { class: "lab-picker-button" });
  page.watch(() => setText(opener, `${options.label}: ${(options.shown ?? fileName)()}`));
  return needsModel(page, opener, options.name);
}
