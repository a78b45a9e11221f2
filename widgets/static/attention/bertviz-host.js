// Runs inside bertviz's sandboxed frame, before bertviz does. The view puts `labStart` before it:
// { layer, heads, sentences, keys }, where `keys` are a tour's, if there is one.

// bertviz asks require.js for the two libraries, which are already here.
window.require = { config() {} };
window.requirejs = (_, start) => {
  start(window.jQuery, window.d3);
  if (document.querySelector(".headAttention")) centreHeadView();
  const filter = document.querySelector("#filter");
  const wanted = [...filter?.options ?? []].findIndex((option) => sentencesOf(option) === labStart.sentences);
  if (wanted > 0) window.jQuery(filter).prop("selectedIndex", wanted).change();
};

/** The head view is drawn narrow and at the left: this centres it, as large as the frame's height allows. */
function centreHeadView() {
  const { top, height } = document.querySelector("#vis svg").getBoundingClientRect();
  const scale = Math.max(1, Math.min(2, (innerHeight - top - 16) / height));
  document.head.appendChild(document.createElement("style")).textContent = `body { text-align: center; }
    #vis svg { width: 340px; transform: scale(${scale}); transform-origin: top; }`;
}

/** "Sentence A -> Sentence B" is "AB". */
const sentencesOf = (option) => option.text.match(/\b[AB]\b/g)?.join("") ?? "all";

// What is chosen here becomes the view's settings, and so goes into links, tours and saved pages.
function sendChoices() {
  const [layer, head, filter] = ["#layer", "#att_head", "#filter"].map((id) => document.querySelector(id));
  const drawn = [...document.querySelectorAll(".headAttention")].flatMap((group, index) => (
    group.querySelector("line:not([stroke-opacity='0'])") ? index : []));
  const choices = {
    layer: layer ? Number(layer.value) : labStart.layer,
    heads: head ? [Number(head.value)] : drawn.length ? drawn : labStart.heads,
    sentences: filter ? sentencesOf(filter.selectedOptions[0]) : labStart.sentences,
  };
  parent.postMessage({ choices }, "*");
}
for (const event of ["click", "dblclick", "change"]) addEventListener(event, sendChoices);

// Keys do not leave a frame, so those of a tour are passed on.
addEventListener("keydown", (event) => {
  if (!labStart.keys || event.ctrlKey || event.altKey || event.metaKey) return;
  const { always, outsideControls } = labStart.keys;
  if (![...always, ...(event.target.matches("select") ? [] : outsideControls)].includes(event.key)) return;
  event.preventDefault();
  parent.postMessage({ key: event.key }, "*");
});

// The view cannot look into this frame, so it is sent a copy of the drawing for Save.
const MOST_SHAPES_SENT_AGAIN = 10_000; // copying a larger drawing would slow every click
let pause, sent;
function sendDrawing() {
  const drawing = document.querySelector("#vis svg");
  if (!drawing || (sent && drawing.getElementsByTagName("*").length > MOST_SHAPES_SENT_AGAIN)) return;
  sent = true;
  const copy = drawing.cloneNode(true);
  const { clientWidth: width, clientHeight: height } = drawing;
  copy.setAttribute("width", width);
  copy.setAttribute("height", height);
  copy.style.fontFamily = getComputedStyle(drawing).fontFamily;
  parent.postMessage({ drawing: new XMLSerializer().serializeToString(copy) }, "*");
}
for (const event of ["load", "click", "change"]) {
  addEventListener(event, () => {
    clearTimeout(pause);
    pause = setTimeout(sendDrawing, 300);
  }, true);
}
