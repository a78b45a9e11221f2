// @ts-check
// Attention or Polysemy with a model and its parent, laid over the view until the user goes back.

import { button, dialog } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { count } from "../frame/numbers.js";

/** @import { Page } from "../frame/page.js" */
/** @import { Click } from "./changed.js" */

/** @param {Page} page @param {number} megabytes @returns {Promise<boolean>} */
function mayDownload(page, megabytes) {
  return new Promise((resolve) => {
    const box = dialog(page, "This needs the two models",
      el("p", {}, `The example was recorded. To open its heads and words, ${count(megabytes)} MB must be downloaded once. Pointing at a head needs no download.`),
      el("div", { class: "lab-row" }, button("Download and open", () => box.close("yes"), { class: "lab-primary" })));
    box.classList.add("small-dialog");
    box.addEventListener("close", () => {
      box.remove();
      resolve(box.returnValue === "yes");
    });
    box.showModal();
  });
}

/** @param {Page} page @param {string} way @param {Click} click */
export async function openBeside(page, way, click) {
  page.tip();
  if (!page.live) throw new Error("This is a saved page: open the app to see both models side by side.");
  const megabytes = way === "example" && !page.spec.visitor && await page.ask("example-download");
  if (megabytes && !await mayDownload(page, megabytes)) return;
  const id = await page.ask("beside", { way, ...click });
  const model = await page.kernel.model.widget_manager.get_model(id);
  const [opener, covered] = [/** @type {HTMLElement} */ (document.activeElement), [...page.root.children]];
  const host = page.root.appendChild(el("div", { class: "beside" }));
  const close = await page.render({ model, el: host, tour: page });
  const back = button("← What changed", () => {
    close();
    host.remove();
    for (const node of covered) node.removeAttribute("inert");
    page.ask("back").catch(() => {}); // a kernel that has ended has nothing to close
    opener.focus();
  }, { class: "lab-primary" });
  for (const node of covered) node.setAttribute("inert", "");
  host.querySelector("nav").prepend(back);
  host.querySelector(".lab-credit").replaceWith(page.footer.credit.cloneNode(true)); // the rows are still this view's
  back.focus();
}
