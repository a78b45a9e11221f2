// @ts-check
// Saving a contestant's model as a run.

import { button, dialog, labelled, needsModel } from "../frame/controls.js";
import { el, replace } from "../frame/dom.js";
import { NAMES, WAYS } from "./parts.js";

/** @import { Page } from "../frame/page.js" */

/** @param {Page} page */
function keepDialog(page) {
  const way = el("select", { "aria-label": "Contestant" }, WAYS.map((each) => el("option", { value: each }, NAMES[/** @type {"own"} */ (each)])));
  way.value = WAYS.includes(page.settings.way) ? page.settings.way : "tuned";
  const name = el("input", { type: "text", "aria-label": "Name", required: true, maxlength: 60, spellcheck: "false", autofocus: true });
  const outcome = el("p", { role: "status" }, "It is the model of the race's first seed.");
  const submit = el("button", { type: "submit", class: "lab-primary" }, "Keep");

  async function keep(/** @type {SubmitEvent} */ event) {
    event.preventDefault();
    submit.disabled = true;
    try {
      const folder = await page.ask("keep", { way: way.value, name: name.value });
      replace(outcome, "It is saved, and every app's Model menu now lists it. ",
        !page.spec.visitor && ["In Python and in commands, give its folder: ", el("code", {}, folder)]);
    } catch (error) {
      replace(outcome, el("span", { class: "refused" }, /** @type {Error} */ (error).message));
    }
    submit.disabled = false;
  }

  const box = dialog(page, "Keep the model", el("form", { class: "lab-row", onsubmit: keep }, labelled("Contestant", way), labelled("Name", name), submit), outcome);
  box.classList.add("small-dialog");
  box.addEventListener("close", () => box.remove());
  return box;
}

/** @param {Page} page */
export function keepButton(page) {
  const opener = needsModel(page, button("Keep model…", () => keepDialog(page).showModal()), "model");
  page.watch(() => {
    opener.hidden = !page.data?.race;
    opener.disabled = !page.live || !page.data?.race?.done || page.kernel.status.recorded || page.stale;
  });
  return opener;
}
