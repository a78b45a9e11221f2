// The button that runs a study at quick scale. While it runs, it shows how far it is, and stops it.

import { button, needsModel } from "../frame/controls.js";
import { percent } from "../frame/numbers.js";

const LABEL = "Rerun quickly";

export function rerunButton(page, study) {
  let running;
  const node = button(LABEL, () => (running ? end() : start()), { class: "lab-primary rerun", title: "About a minute, with fewer rows and tasks" });

  function end() {
    running?.abort();
    running = null;
    node.textContent = LABEL;
  }

  async function start() {
    const own = (running = new AbortController());
    const progress = (doing, share) => { node.textContent = `Stop · ${doing}${share ? ` ${percent(share, { finest: 0 })}` : ""}`; };
    progress("Starting");
    try {
      await page.ask("rerun", { study: study() }, { progress, signal: own.signal });
      page.set({ run: "quick" }, { again: true });
    } catch (error) {
      page.complain(error.message);
    }
    if (running === own) end();
  }

  page.watch(() => { node.hidden = !running && (!page.data || page.data.experiments[study()].isCheck); });
  return needsModel(page, node, "timed");
}
