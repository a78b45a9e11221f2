// The runs on disk, and the dialog in which they are named, opened and deleted.

import { button, dialog, wideField } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { count } from "../frame/numbers.js";
import { titled } from "./parts.js";

export class Runs {
  constructor(page) {
    this.page = page;
    this.all = [];
    this.name = el("input", {
      type: "text", spellcheck: "false", placeholder: "my first model",
      onkeydown: (event) => event.key === "Enter" && !event.isComposing && this.save(),
    });
    const field = wideField("Name this run", this.name);
    this.naming = el("div", { class: "lab-row" }, field, button("Save run", () => this.save(), { class: "lab-primary" }));
    this.problem = el("p", { class: "lab-problem", role: "alert", hidden: true });
    this.full = el("div", { class: "lab-row lab-remark" });
    this.rows = el("div", { class: "run-rows" });
    this.where = el("small");
    this.box = dialog(page, "Runs", this.naming, this.problem, this.full, this.rows, this.where);
  }

  /** The unnamed runs but the one on the screen, the oldest first. */
  get spare() {
    return this.all.filter(({ name, unnamed }) => unnamed && name !== this.page.data.run.name).reverse();
  }

  async list() {
    if (this.page.live) ({ runs: this.all, folder: this.folder, most: this.most } = await this.page.ask("runs"));
  }

  /** Whether one more unnamed run may be made. If not, it offers to make room and then `goOn`. */
  async hasRoom(goOn) {
    await this.list();
    if (this.all.filter(({ unnamed }) => unnamed).length < this.most) return true;
    const oldest = this.spare.slice(0, -Math.floor(this.most / 2)).map(({ name }) => name);
    const clear = async () => {
      if (!await this.attempt("delete", oldest)) return;
      this.box.close();
      goOn();
    };
    this.show([
      el("span", { class: "lab-wide" }, `There is room for ${this.most} unnamed runs, and it is full.`),
      button(`Delete the oldest ${oldest.length} and start`, clear, { title: oldest.join(", ") }),
    ]);
    return false;
  }

  async open() {
    await this.page.until(this.list());
    this.show();
  }

  show(offer) {
    replace(this.full, offer);
    this.full.hidden = !offer;
    this.problem.hidden = true;
    this.draw();
    this.box.showModal();
    if (!this.naming.hidden) this.name.focus();
  }

  async attempt(what, question) {
    const problem = await this.page.ask(what, question).then(() => "", (error) => error.message);
    this.problem.textContent = problem;
    this.problem.hidden = !problem;
    await this.list();
    this.draw();
    return !problem;
  }

  async save() {
    if (!await this.attempt("save", this.name.value)) return;
    this.name.value = "";
    this.box.close();
  }

  draw() {
    const own = this.all.filter(({ shipped }) => !shipped);
    this.naming.hidden = !this.page.data.run.unnamed;
    replace(this.rows, own.length ? own.map((run) => this.row(run)) : el("p", { class: "lab-explanation" }, "No runs yet."));
    this.where.textContent = "Every run is kept from its start, and is in every view's list of models. "
      + `Unnamed ones may be deleted here. They are in ${this.folder}`;
  }

  row({ name, about, step, steps, unnamed, opens }) {
    const isShown = name === this.page.data.run.name;
    const open = () => {
      this.box.close();
      this.page.set({ run: name, at: -1, tab: "train" });
    };
    const remove = ({ target }) => {
      if (target.textContent === "Delete") target.textContent = "Sure?";
      else this.attempt("delete", [name]);
    };
    return el("div", { class: "run-row", "data-name": name },
      el("b", { title: name }, name),
      el("span", {}, about ? `${titled(about)}, on ${about.corpus}` : "damaged"),
      el("small", {}, steps && step >= steps ? `${count(steps)} steps` : `${count(step)} of ${count(steps)} steps`),
      button(isShown ? "Shown" : "Open", open, { disabled: isShown || !opens }),
      button("Delete", remove, { disabled: isShown || !unnamed }));
  }
}
