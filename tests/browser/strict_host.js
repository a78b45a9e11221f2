// @ts-check
// The inside of a notebook's output frame, as strict as Colab's and VS Code's together. It gives a
// widget only what anywidget documents and `get_model`, and talks to a kernel through `exchange`.

/** @typedef {{ kind: string, id: string, data: any, buffers: string[] }} Message buffers are base64 */

const outside = /** @type {any} */ (globalThis);
/** @type {Map<string, Model>} */ const models = new Map();
/** @type {Omit<Message, "kind">[]} */ const unsent = [];

for (const name of ["localStorage", "sessionStorage", "history"]) {
  Object.defineProperty(globalThis, name, { get() { throw new DOMException(name, "SecurityError"); } });
}
outside.define = Object.assign(() => { throw new Error("An anonymous module was defined."); }, { amd: {} });
outside.commands = [];
addEventListener("keydown", ({ key }) => outside.commands.push(key));

// The frame may not download. As in VS Code, a link's click must reach the body.
document.body.addEventListener("click", async (event) => {
  if (!(event.target instanceof HTMLAnchorElement)) return;
  event.preventDefault();
  outside.saved = await (await fetch(event.target.href)).text();
});

class Model {
  /** @type {[string, Function][]} */ listeners = [];
  widget_manager = { get_model: async (/** @type {string} */ id) => models.get(id) ?? Promise.reject(new Error("not found")) };

  /** @param {string} id @param {Record<string, any>} state */
  constructor(id, state) { [this.id, this.state] = [id, state]; }

  /** @param {string} name */
  get(name) { return this.state[name]; }

  /** @param {string} events @param {Function} listener */
  on(events, listener) { for (const event of events.split(" ")) this.listeners.push([event, listener]); }

  /** @param {string} _ @param {Function} listener */
  off(_, listener) { this.listeners = this.listeners.filter(([, each]) => each !== listener); }

  /** @param {string} event @param {...unknown} news */
  tell(event, ...news) { for (const [name, listener] of this.listeners) if (name === event) listener(...news); }

  /** @param {object} content @param {undefined} [_] @param {ArrayBuffer[]} [raw] */
  send(content, _, raw = []) {
    const buffers = raw.map((each) => btoa(String.fromCharCode(...new Uint8Array(each))));
    unsent.push({ id: this.id, data: { method: "custom", content }, buffers });
  }
}

/** @param {Message} message */
async function hear({ kind, id, data, buffers }) {
  if (data.buffer_paths?.length) throw new Error("Colab may drop the buffers of a widget's state.");
  const model = models.get(id);
  if (kind === "comm_open") models.set(id, new Model(id, data.state));
  else if (kind === "display_data" && model?.get("_esm") && data.colab) await show(model);
  else if (data.method === "custom") model?.tell("msg:custom", data.content, buffers.map((text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))));
  else if (data.method === "update" && model) {
    Object.assign(model.state, data.state);
    for (const name of Object.keys(data.state)) model.tell(`change:${name}`);
  }
}

/** @param {Model} model */
async function show(model) {
  document.head.appendChild(document.createElement("style")).textContent = model.get("_css");
  const widget = await import(URL.createObjectURL(new Blob([model.get("_esm")], { type: "text/javascript" })));
  widget.default.initialize({ model });
  await widget.default.render({ model, el: document.body.appendChild(document.createElement("div")) });
}

for (;;) {
  for (const message of JSON.parse(await outside.exchange(JSON.stringify(unsent.splice(0))))) await hear(message);
  await new Promise((resolve) => setTimeout(resolve, 50));
}
