// @ts-check
// The conversation with Python. A change shows at once and is confirmed by its ticket later.

import { Collector } from "./collecting.js";
import { amended, bytesOf, unpack } from "./data.js";
import { watchKernel } from "./patches.js";

/**
 * @typedef {Record<string, any>} Settings
 * @typedef {"ended" | "unreachable" | "unstarted"} Loss
 * @typedef {{ bytes?: ArrayBuffer, progress?: (doing: string, share: number | null) => void, signal?: AbortSignal }} Asking
 * @typedef {object} Model anywidget's, or what stands in for it where there is no kernel
 * @property {(name: string) => any} get
 * @property {(message: object, callbacks?: undefined, buffers?: ArrayBuffer[]) => void} send
 * @property {(events: string, listener: (...news: any[]) => void) => void} on
 * @property {Model["on"]} off
 * @property {any} [widget_manager]
 * @property {Record<string, string>} [libraries] the answers that a saved page carries
 * @property {Parameters<Model["send"]>[]} [queue] messages that wait for an app's kernel
 */

const QUIET_MS = 400; // local changes reach Python only after a pause, and nothing waits for them
const newTicket = () => Math.random().toString(36).slice(2);

export class Kernel {
  /** @type {Settings} */ settings = {};
  /** @type {Settings} */ unsent = {};
  /** @type {{ id: string, changes: Settings, needsWork: boolean }[]} not yet confirmed by Python */
  sent = [];
  /** @type {Loss | null} */ lost = null;
  lacksLibrary = false; // a saved page was asked for something that it does not carry
  questions = new Map();
  closing = new AbortController();

  /** @param {Model} model @param {() => void} changed */
  constructor(model, changed) {
    this.model = model;
    this.changed = changed;
    this.live = !model.libraries;
    this.local = new Set(["version", ...model.get("spec").local]);
    const isHeld = this.live && model.get("spec").holdsMessages;
    this.collector = isHeld ? new Collector(() => this.model.send({ type: "collect" }), this.closing.signal) : null;
    this.attach(model);
  }

  /** @param {Loss | null} lost */
  lose(lost) {
    if (lost === this.lost) return;
    this.lost = lost;
    this.changed();
  }

  /** Talk to `model` from now on, and send it what was waiting for a kernel. @param {Model} model */
  attach(model) {
    const waiting = this.model.queue?.splice(0) ?? [];
    this.model = model;
    this.models = { names: model.get("spec").models, sizes: model.get("spec").sizes }; // for the menus
    this.listen("change:settings change:status change:data change:amendment", () => {
      this.read();
      this.changed();
    });
    this.listen("msg:custom", (message, buffers) => this.hear(message, buffers));
    watchKernel(model, (lost) => this.lose(lost), this.closing.signal);
    this.read();
    for (const message of waiting) model.send(...message);
  }

  /** @type {Model["on"]} */
  listen(events, listener) {
    const { model } = this;
    model.on(events, listener);
    this.closing.signal.addEventListener("abort", () => model.off(events, listener));
  }

  /** @type {Model["send"]} */
  send(...message) {
    this.model.send(...message);
    this.collector?.start();
  }

  read() {
    this.collector?.start();
    this.status = this.model.get("status");
    const confirmed = this.sent.findIndex(({ id }) => id === this.status.ticket);
    this.sent.splice(0, confirmed + 1);
    const [packed, amendment] = [this.model.get("data"), this.model.get("amendment") ?? null];
    if (packed !== this.packed) this.whole = unpack(packed ?? null);
    if (packed !== this.packed || amendment !== this.amendment) this.data = amended(this.whole, unpack(amendment));
    this.packed = packed;
    this.amendment = amendment;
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

  /** @param {Settings} changes @param {boolean} again */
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
    this.send(message);
  }

  /** @param {string} type */
  tell(type) {
    if (this.live) this.send({ type });
  }

  /** @param {string} name @param {unknown} [question] @param {Asking} [options] @returns {Promise<any>} */
  ask(name, question, { bytes, progress, signal } = {}) {
    if (!this.live) {
      const library = this.model.libraries?.[name];
      if (library) return Promise.resolve(bytesOf(library));
      this.lacksLibrary = true;
      return Promise.reject(new Error("This is a saved page: open the app to use the model."));
    }
    this.flush();
    return new Promise((resolve, reject) => {
      const id = newTicket();
      this.questions.set(id, { resolve, reject, progress });
      signal?.addEventListener("abort", () => {
        if (this.questions.delete(id)) this.send({ type: "forget", id });
      });
      this.send({ type: "ask", id, name, arguments: question }, undefined, bytes && [bytes]);
    });
  }

  /** @param {Record<string, any>} message @param {DataView[]} [buffers] */
  hear(message, buffers) {
    if (message.collected) return this.collector?.collected(message.more);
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
    this.closing.abort();
  }
}
