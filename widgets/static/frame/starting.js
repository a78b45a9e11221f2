// An app's page between its first picture and its kernel's joining it. On a slow device or network
// that can take minutes. Voila's way to show a widget gives up after two seconds, so the page takes
// the widget's model from Voila itself, and meanwhile tells the server that it is still there.

const LOOK_MS = 25;
const HOLD_MS = 5_000;
const PATIENCE_MS = 300_000;

/** The page is still arriving, so a value may be absent, or only half there. */
function stored(id) {
  try {
    return JSON.parse(document.getElementById(id).text);
  } catch {
    return {};
  }
}

function addressOf(action) {
  const { baseUrl, kernelId } = stored("jupyter-config-data");
  return kernelId && `${baseUrl}voila/api/${action}/${kernelId}`;
}

/** The live model of the page's widget, or null if there will be none. */
export async function liveModel() {
  let isGone = false;
  const holding = setInterval(async () => {
    const answer = addressOf("hold") && await fetch(addressOf("hold"), { method: "POST" }).catch(() => null);
    isGone ||= answer?.status === 404;
  }, HOLD_MS);
  const leave = () => addressOf("shutdown") && navigator.sendBeacon(addressOf("shutdown"));
  addEventListener("pagehide", leave); // Voila does this too, but only once it has loaded
  try {
    for (let looks = 0; !isGone && looks < PATIENCE_MS / LOOK_MS; looks++) {
      const [id, manager] = [stored("lab-widget").model_id, window.jupyterapp?.widgetManager];
      if (!id && document.readyState !== "loading") break; // the notebook's cell has failed
      if (id && manager?.has_model(id)) {
        const model = await manager.get_model(id);
        return model.get("spec") ? model : null;
      }
      await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
    }
    return null;
  } finally {
    clearInterval(holding);
  }
}
