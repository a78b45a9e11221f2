// @ts-check
// An app's page between its first picture and its kernel's joining it. On a slow device or network
// that can take minutes. Voila's way to show a widget gives up after two seconds, so the page waits
// for the widget's model itself, and meanwhile tells the server that it is still there.

/** @import { Model } from "./kernel.js" */
/** @typedef {HTMLElement & { liveModel?: Model }} Host boot.js leaves the model on it */

const HOLD_MS = 5_000;
const PATIENCE_MS = 300_000;

/** Null while that part of the page is still arriving. @param {"hold" | "shutdown"} action */
function addressOf(action) {
  try {
    const { baseUrl, kernelId } = JSON.parse(document.getElementById("jupyter-config-data")?.textContent ?? "");
    return `${baseUrl}voila/api/${action}/${kernelId}`;
  } catch {
    return null;
  }
}

/** Resolves to whether the kernel is gone. */
async function hold() {
  const address = addressOf("hold");
  const answer = address ? await fetch(address, { method: "POST" }).catch(() => null) : null;
  return answer?.status === 404;
}

function leave() {
  const address = addressOf("shutdown");
  if (address) navigator.sendBeacon(address);
}

/**
 * The live model of the page's widget, or null if there will be none.
 * @param {Host} host
 * @returns {Promise<Model | null>}
 */
export function liveModel(host) {
  addEventListener("pagehide", leave); // Voila does this too, but only once it has loaded
  return new Promise((resolve) => {
    const end = () => {
      clearInterval(holding);
      resolve(host.liveModel?.get("spec") ? host.liveModel : null);
    };
    const check = () => {
      const hasFailed = document.readyState !== "loading" && !document.getElementById("lab-widget");
      if (host.liveModel || hasFailed) end();
    };
    const holding = setInterval(async () => (await hold()) && end(), HOLD_MS);
    setTimeout(end, PATIENCE_MS);
    host.addEventListener("live", check);
    document.addEventListener("readystatechange", check);
    check();
  });
}
