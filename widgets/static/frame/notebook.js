// @ts-check
// The notebook around a view: JupyterLab, VS Code or Colab.

/** Each marks its dark theme in its own way. */
const DARK = [
  "body[data-jp-theme-light=false]",
  "body:is(.vscode-dark, .vscode-high-contrast):not(.vscode-high-contrast-light)",
  "html[theme=dark] > body",
].join();

export const notebookIsDark = () => document.body.matches(DARK);

/** @param {MutationObserver} observer */
export function observeNotebookTheme(observer) {
  observer.observe(document.body, { attributeFilter: ["data-jp-theme-light", "class"] });
  observer.observe(document.documentElement, { attributeFilter: ["theme"] });
}

/**
 * A notebook takes plain keys as commands, such as "b" for a new cell. Those that run a cell, move
 * the focus or have a modifier still reach it.
 * @param {KeyboardEvent} event
 */
export function keepKeyInView(event) {
  const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
  const isForNotebook = ctrlKey || metaKey || altKey || (shiftKey && key === "Enter") || /^(Escape|Tab|F\d+)$/.test(key);
  if (event.defaultPrevented || !isForNotebook) event.stopPropagation();
}

/**
 * VS Code has one frame as tall as the whole notebook, whose middle may be far off the screen.
 * @param {HTMLElement} box a modal dialog @param {HTMLElement} view
 */
export function placeOverView(box, view) {
  if (window === window.top) return;
  const { top, bottom } = view.getBoundingClientRect();
  const [from, to] = [Math.max(0, top), Math.min(innerHeight, bottom)];
  Object.assign(box.style, { top: `${from}px`, bottom: `${innerHeight - to}px`, maxHeight: `${0.94 * (to - from)}px` });
}
