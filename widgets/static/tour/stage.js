// The stops' own views. The next one is drawn out of sight, so that a step only uncovers it.

import { gunzip } from "../frame/data.js";
import { el } from "../frame/dom.js";

const unpacked = async (page, name) => JSON.parse(await gunzip(await page.ask(name)));

async function savedModel(page, number) {
  const { traits, modules, libraries } = await unpacked(page, `stop ${number}`);
  traits.spec.modules = await unpacked(page, modules);
  for (const [name, part] of Object.entries(libraries)) libraries[name] = page.kernel.model.libraries[part];
  return { libraries, get: (name) => traits[name], on() {}, off() {} };
}

async function liveModel(page, number) {
  const id = await page.ask("stop", number); // by now the kernel has joined the page
  return page.kernel.model.widget_manager.get_model(id);
}

function settled(host) {
  return new Promise((resolve) => {
    const check = () => {
      if (host.firstChild?.dataset.labState === "busy") return;
      changes.disconnect();
      resolve();
    };
    const changes = new MutationObserver(check);
    changes.observe(host, { subtree: true, attributeFilter: ["data-lab-state"] });
    check();
  });
}

export class Stage {
  constructor(page) {
    this.page = page;
    this.root = el("div", { class: "tour-stage" });
    this.stops = new Map();
  }

  /** Uncover this stop (none for 0), and have its neighbours ready. */
  show(number, count) {
    if (this.current === number) return;
    this.current = number;
    for (const [each, stop] of this.stops) {
      if (Math.abs(each - number) > 1) this.drop(each);
      else stop.host.inert = each !== number;
    }
    const shown = number ? this.open(number) : null;
    if (shown) this.page.until(shown.mounted);
    Promise.resolve(shown?.mounted.then(() => settled(shown.host))).then(() => {
      if (this.current === number && number < count && !this.page.figure) this.open(number + 1);
    });
  }

  open(number) {
    if (!this.stops.has(number)) {
      const host = el("div", { class: "tour-stop", "data-stop": number, inert: number !== this.current });
      this.root.append(host);
      const mounted = (this.page.live ? liveModel : savedModel)(this.page, number)
        .then((model) => this.page.render({ model, el: host, tour: this.page }))
        .catch((error) => host.append(el("p", { class: "lab-explanation", role: "alert" }, error.message)));
      this.stops.set(number, { host, mounted });
    }
    return this.stops.get(number);
  }

  drop(number) {
    const { host, mounted } = this.stops.get(number);
    this.stops.delete(number);
    host.inert = true;
    mounted.then((close) => {
      close?.();
      host.remove();
    });
  }

  close() {
    for (const number of this.stops.keys()) this.drop(number);
  }
}
