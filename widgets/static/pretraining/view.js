// Pretraining: one run as it learns, seen at one step, and several runs side by side.

import { segments } from "../frame/controls.js";
import { CompareTab } from "./compare-tab.js";
import { recipeControls } from "./recipe.js";
import { Runs } from "./runs.js";
import { TrainTab } from "./train-tab.js";
import { Transport } from "./transport.js";

export function create(page) {
  const runs = new Runs(page);
  const tabs = { train: new TrainTab(page), compare: new CompareTab(page, runs) };
  const transport = new Transport(page, runs);
  const open = () => tabs[page.settings.tab];

  page.controls.append(
    segments(page, "tab", "Screen", [["train", "Train"], ["compare", "Compare"]]),
    ...recipeControls(page));
  page.body.append(tabs.train.root, tabs.compare.root, transport.root);

  function draw() {
    for (const tab of Object.values(tabs)) tab.root.hidden = tab !== open();
    page.root.dataset.run = page.data.run.state;
    open().draw();
  }

  // An app's kernel may outlive its tab, and would train on unseen. A notebook's is meant to.
  const leave = () => page.kernel.tell("stop");
  if ((page.tour ?? page).address) addEventListener("beforeunload", leave, { signal: page.closing.signal });

  const stop = () => transport.replay(false);
  return { draw, table: () => open().table(), reset: stop, close: stop };
}
