// @ts-check
// In Colab, what Python's threads send has to be fetched: see colab.py. One request is under way
// at a time, so none pile up behind a running cell, and they end when the work does.

const PAUSE_MS = 100;

export class Collector {
  isUnderWay = false;
  isWanted = false;

  /** @param {() => void} request @param {AbortSignal} until */
  constructor(request, until) {
    this.request = request;
    this.until = until;
  }

  /** Python may have started some work. */
  start() {
    this.isWanted = true;
    if (this.isUnderWay) return;
    this.isUnderWay = true;
    setTimeout(() => {
      this.isWanted = false;
      if (!this.until.aborted) this.request();
    }, PAUSE_MS);
  }

  /** @param {boolean} more whether Python is still working */
  collected(more) {
    this.isUnderWay = false;
    if (more || this.isWanted) this.start();
  }
}
