// What a keyboard or a clicker asks of a tour.

const ALWAYS = { PageDown: "next", PageUp: "back", F5: "present" }; // a clicker's, wherever the focus is
const OUTSIDE_CONTROLS = {
  ArrowRight: "next", ArrowDown: "next", ArrowLeft: "back", ArrowUp: "back", " ": "next",
  Home: "first", End: "last", f: "fullScreen", F: "fullScreen", b: "blank", B: "blank", ".": "blank",
};

/** For a frame within a stop, which must pass them on. */
export const TOUR_KEYS = { always: [...Object.keys(ALWAYS), "Escape"], outsideControls: Object.keys(OUTSIDE_CONTROLS) };

/** `actions` holds a function for each of the names above. */
export function onKey(event, actions) {
  const { key, target } = event;
  if (event.defaultPrevented || event.ctrlKey || event.altKey || event.metaKey || target.closest?.("dialog")) return;
  const takesKeys = target.matches?.(key === " " ? "input, textarea, select, button, summary" : "input:not([type=checkbox]), textarea, select");
  const action = key === "Escape" ? "leaveControl" : ALWAYS[key] ?? (takesKeys ? null : OUTSIDE_CONTROLS[key]);
  if (!action) return;
  if (key !== "Escape") event.preventDefault();
  actions[action]();
}
