// The conversation with Python. A change shows at once and is confirmed by its ticket later.

import { bytesOf, unpack } from "./data.js";

const QUIET_MS = 400; // local changes reach Python only after a pause, and nothing waits for them
const newTicket = () => Math.random().toString(36).slice(2);

export class Kernel {
  constructor(model, changed) {
    this.live = !model.libraries;
    this.local = new Set(["version", ...model.get("spec").local]);
    this.sent = []; // changes that Python has not yet confirmed
    this.unsent = {};
    this.questions = new Map();
    this.listeners = {
      "change:settings change:status change:data": () => {
        this.read();
        changed();
      },
      "msg:custom": (message, buffers) => this.hear(message, buffers),
    };
    this.changed = changed;
    this.attach(model);
  }

  /** Jupyter restarts a kernel that dies, but the view is not in the new one. */
  checkOnKernel() {
    const { status, connectionStatus } = this.process;
    const hasEnded = this.lost === "ended" || /dead|restarting/.test(status);
    this.lose(hasEnded ? "ended" : connectionStatus === "connected" ? null : "unreachable");
  }

  lose(lost) {
    if (lost === this.lost) return;
    this.lost = lost;
    this.changed();
  }

  /** Talk to `model` from now on, and send it what was waiting for a kernel. */
  attach(model) {
    const waiting = this.model?.queue ?? [];
    this.model = model;
    this.shelf = { names: model.get("spec").models, sizes: model.get("spec").sizes };
    this.lost = null;
    for (const [events, listener] of Object.entries(this.listeners)) model.on(events, listener);
    this.process = model.widget_manager?.kernel;
    this.process?.statusChanged.connect(this.checkOnKernel, this);
    this.process?.connectionStatusChanged.connect(this.checkOnKernel, this);
    this.read();
    for (const message of waiting) model.send(...message);
  }

  read() {
    this.status = this.model.get("status");
    const confirmed = this.sent.findIndex(({ id }) => id === this.status.ticket);
    this.sent.splice(0, confirmed + 1);
    if (this.packed !== this.model.get("data")) {
      this.packed = this.model.get("data");
      this.data = unpack(this.packed ?? null);
    }
    this.merge();
  }

  merge() {
    const waiting = this.sent.map(({ changes }) => changes);
    this.settings = Object.assign({}, this.model.get("settings"), this.awaited, ...waiting, this.unsent);
  }

  /** Changes that wait for a model. The controls show them for as long as the page says so. */
  get awaited() {
    return this.status.error && this.status.offer ? this.status.waiting : null;
  }

  get waiting() {
    return this.sent.some(({ needsWork }) => needsWork);
  }

  set(changes, again) {
    const computed = Object.keys(changes).filter((name) => !this.local.has(name));
    Object.assign(this.unsent, changes);
    if (!this.live) for (const name of computed) delete this.unsent[name];
    this.merge();
    clearTimeout(this.timer);
    if (computed.length || again) this.flush(true, again);
    else this.timer = setTimeout(() => this.flushIfConnected(), QUIET_MS);
  }

  flushIfConnected() {
    try {
      this.flush();
    } catch { /* The page is being left, and its address already holds the change. */ }
  }

  flush(needsWork = false, again = false) {
    if (!this.live || !(again || Object.keys(this.unsent).length)) return;
    const message = { type: "set", id: newTicket(), changes: this.unsent, again };
    this.sent.push({ ...message, needsWork });
    this.unsent = {};
    this.model.send(message);
  }

  tell(type) {
    if (this.live) this.model.send({ type });
  }

  ask(name, question, { bytes, progress, signal } = {}) {
    if (!this.live) {
      const library = this.model.libraries[name];
      if (library) return Promise.resolve(bytesOf(library));
      return Promise.reject(new Error("This is a saved page: open the app to use the model."));
    }
    this.flush();
    return new Promise((resolve, reject) => {
      const id = newTicket();
      this.questions.set(id, { resolve, reject, progress });
      signal?.addEventListener("abort", () => {
        if (this.questions.delete(id)) this.model.send({ type: "forget", id });
      });
      this.model.send({ type: "ask", id, name, arguments: question }, undefined, bytes && [bytes]);
    });
  }

  hear(message, buffers) {
    const question = this.questions.get(message.id);
    if (!question) return;
    if (message.doing) return question.progress?.(message.doing, message.share);
    this.questions.delete(message.id);
    if (message.error) question.reject(new Error(message.error));
    else question.resolve(buffers?.length ? bytesOf(buffers[0]) : message.answer);
  }

  close() {
    if (Object.keys(this.unsent).length) this.flushIfConnected();
    clearTimeout(this.timer);
    this.process?.statusChanged.disconnect(this.checkOnKernel, this);
    this.process?.connectionStatusChanged.disconnect(this.checkOnKernel, this);
    for (const [events, listener] of Object.entries(this.listeners)) this.model.off(events, listener);
  }
}
