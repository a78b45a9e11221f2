// The box that adds the view, as it stands, to one of the user's tours.

import { dialog, wideField } from "./controls.js";
import { el, replace } from "./dom.js";

export async function addToTour(page) {
  if (!page.drawn) return page.complain("There is no picture to add yet.");
  const names = el("datalist", { id: `lab-tours-${Math.random().toString(36).slice(2)}` });
  const caption = el("input", { type: "text", maxlength: 200, placeholder: page.spec.question, autofocus: true });
  const tour = el("input", { type: "text", maxlength: 80, list: names.id, required: true, placeholder: "A new name starts a new tour" });
  const outcome = el("p", { role: "status" });
  const add = el("button", { class: "lab-primary" }, "Add");
  const fields = [wideField("Caption", caption), wideField("Tour", tour)];

  async function onsubmit(event) {
    event.preventDefault();
    add.disabled = true;
    try {
      const added = await page.ask("add-to-tour", { tour: tour.value, caption: caption.value });
      const home = document.body.dataset.labHome;
      const href = `${home}tours/${encodeURIComponent(added.tour)}${location.search}`;
      replace(outcome, `This is now stop ${added.stop}. `, added.file && `Edit the tour in ${added.file}. `,
        home && el("a", { href, target: "_blank" }, "Open the tour"));
    } catch (error) {
      outcome.textContent = error.message;
      add.disabled = false;
    }
  }
  const oninput = () => { add.disabled = false; };
  const box = dialog(page, "Add this to my tour", el("form", { class: "lab-adding", onsubmit, oninput }, fields, names, outcome, add));
  box.addEventListener("close", () => box.remove());
  box.showModal();
  const known = await page.ask("tours");
  replace(names, known.map((value) => el("option", { value })));
  tour.value ||= known[0] ?? "My tour";
}
