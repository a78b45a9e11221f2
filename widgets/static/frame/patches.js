// @ts-check
// All that reaches past what anywidget and Jupyter promise, each with its reason. pyproject.toml
// caps their versions. The server's patches are in apps/patches.py.

/** @import { Loss, Model } from "./kernel.js" */

/**
 * anywidget drops a widget's messages for good if a busy device takes two seconds to load it, and
 * has no setting for that time. Only an app's own page is changed so, and never a notebook's.
 */
export function giveAnywidgetTime() {
  const usual = AbortSignal.timeout.bind(AbortSignal);
  AbortSignal.timeout = (ms) => usual(ms === 2000 ? 300_000 : ms);
}

/**
 * A widget is not told that its kernel has died or is out of reach, so this listens to the kernel
 * of Jupyter's widget manager. Other hosts have none, or only a part of one.
 * @param {Model} model
 * @param {(loss: Loss | null) => void} report
 * @param {AbortSignal} until
 */
export function watchKernel(model, report, until) {
  const kernel = model.widget_manager?.kernel;
  if (!kernel?.statusChanged || !kernel.connectionStatusChanged) return;
  let hasEnded = false; // Jupyter restarts a kernel that dies, but the view is not in the new one
  const check = () => {
    hasEnded ||= ["dead", "restarting", "autorestarting"].includes(kernel.status);
    report(hasEnded ? "ended" : ["connecting", "disconnected"].includes(kernel.connectionStatus) ? "unreachable" : null);
  };
  for (const changes of [kernel.statusChanged, kernel.connectionStatusChanged]) {
    changes.connect(check);
    until.addEventListener("abort", () => changes.disconnect(check));
  }
}
