// @ts-check
// One line on the models that are not on this computer yet: their size, progress, and Stop.

const LOOK_MS = 1000;

/**
 * @typedef {[name: string, label: string, megabytes: number]} Absent
 * @typedef {object} Download
 * @property {"running" | "stopped" | "failed" | "offline" | "done"} state
 * @property {string[]} models
 * @property {string} called
 * @property {number} megabytes
 * @property {number | null} share
 * @property {string} error
 * @property {boolean} [isOffline]
 * @property {boolean} isOwner whether this page may start and stop it
 * @typedef {object} View what the line needs of a view's page
 * @property {() => Absent[]} absent
 * @property {() => void} look has Python see whether the models have come
 * @property {(progress: (doing: string, share: number | null) => void, signal: AbortSignal) => Promise<unknown>} download
 */

export class DownloadLine {
  /** @param {{ server?: string, view?: View }} sources `server` is the address of the apps' home page */
  constructor({ server, view }) {
    this.server = server;
    this.view = view;
    /** @type {Download | null} the server's download */
    this.served = null;
    /** @type {Pick<Download, "state" | "share" | "error">} the kernel's, for any other model */
    this.own = { state: "stopped", share: null, error: "" };
    this.stopOwn = new AbortController();

    this.text = document.createElement("span");
    this.bar = Object.assign(document.createElement("progress"), { ariaLabel: "Progress of the download" });
    this.button = Object.assign(document.createElement("button"), { type: "button", onclick: () => this.press() });
    this.root = Object.assign(document.createElement("span"), { className: "lab-download", hidden: true });
    this.root.append(this.text, this.bar, this.button);
    this.timer = setInterval(() => this.look(), LOOK_MS);
    this.look();
  }

  get isServers() {
    return this.view?.absent().every(([name]) => this.served?.models.includes(name)) ?? true;
  }

  /** @returns {Download | null} */
  get current() {
    if (!this.view) return this.served;
    const absent = this.view.absent();
    if (!absent.length || (this.server && !this.served)) return null;
    const called = absent.map(([, label]) => label).join(" and ");
    if (this.isServers && this.served) return this.served.state === "running" ? this.served : { ...this.served, called };
    const state = this.served?.isOffline ? "offline" : this.own.state;
    const megabytes = absent.reduce((sum, [, , size]) => sum + size, 0);
    return { ...this.own, state, called, megabytes, models: [], isOwner: this.served?.isOwner ?? true };
  }

  async look() {
    if (this.view ? !this.view.absent().length : this.served?.state === "done") return;
    this.view?.look();
    await this.askServer("GET", "");
  }

  /** @param {string} method @param {string} action */
  async askServer(method, action) {
    if (this.server) {
      const answer = await fetch(`${this.server}api/download${action}`, { method }).catch(() => null);
      if (answer?.ok) this.served = await answer.json();
    }
    this.show();
  }

  press() {
    const isRunning = this.current?.state === "running";
    if (this.isServers) this.askServer("POST", isRunning ? "/stop" : "/start");
    else if (isRunning) {
      this.stopOwn.abort();
      this.setOwn({ state: "stopped" });
    } else {
      this.stopOwn = new AbortController();
      this.setOwn({ state: "running" });
      this.view?.download((_, share) => this.setOwn({ share }), this.stopOwn.signal)
        .then(() => this.view?.look(), (error) => this.setOwn({ state: "failed", error: error.message }));
    }
  }

  /** @param {Partial<Download>} changes */
  setOwn(changes) {
    Object.assign(this.own, changes);
    this.show();
  }

  show() {
    const download = this.current;
    this.root.hidden = !download || download.state === "done";
    if (!download) return;
    const { state, called, share, error, isOwner } = download;
    const size = `${download.megabytes.toLocaleString("en")} MB`;
    const [text, action] = {
      running: [`Downloading ${called} · ${Math.floor(100 * (share ?? 0))}% of ${size}`, "Stop download"],
      stopped: [`Not downloaded: ${called}`, share ? "Resume download" : `Download (${size})`],
      failed: [`Could not download ${called}`, "Try again"],
      offline: [`Offline, without ${called}`, ""],
      done: ["", ""],
    }[state];
    this.text.textContent = text;
    this.text.title = state === "failed" ? error : text;
    this.bar.hidden = state !== "running";
    this.bar.value = share ?? 0;
    this.button.hidden = !(action && isOwner);
    this.button.textContent = action;
  }

  close() {
    clearInterval(this.timer);
  }
}
