// A typed input through each contestant's model.

import { explanation, labelled, needsModel, panel } from "../frame/controls.js";
import { colour, el, replace } from "../frame/dom.js";
import { percent } from "../frame/numbers.js";
import { NAMES, shownWay, WAITING, wayChoice, WAYS } from "./parts.js";
import { isEditing, shadeLegend } from "./shaded.js";
import { verdict } from "./verdict.js";

/** Whether two inputs share most of their words. */
function isEditOf(...inputs) {
  const [old, fresh] = inputs.map((texts) => texts.join(" ").match(/\S+/g) ?? []);
  return 2 * fresh.filter((word) => old.includes(word)).length >= Math.max(old.length, fresh.length, 1);
}

/** Both boxes are sent together, since either may still hold the view's own example. */
function boxes(page) {
  let known;
  const send = () => {
    const [text, pair] = [inputs[0].value, fields[1].hidden ? "" : inputs[1].value];
    if (!text.trim()) known = undefined; // so that the example comes back into the box
    page.set({ text, pair, before: isEditOf(page.data.typed, [text, pair]) ? page.data.typed : [] });
  };
  const inputs = ["Text", "Second text"].map((label) => el("input", {
    type: "text", "aria-label": label, spellcheck: "false", onchange: send,
  }));
  const fields = inputs.map((input) => labelled(input.ariaLabel, input));
  page.watch(() => {
    if (!page.data) return;
    const { typed, secondBox, task } = page.data;
    fields[1].hidden = !secondBox;
    fields[0].firstChild.textContent = task.kind === "questions" ? "Question" : "Text";
    fields[1].firstChild.textContent = secondBox ?? "";
    if (known === JSON.stringify(typed) || page.kernel.waiting) return;
    known = JSON.stringify(typed);
    inputs.forEach((input, index) => {
      if (input !== document.activeElement || !input.value) input.value = typed[index];
    });
  });
  for (const field of fields) field.classList.add("lab-wide");
  return fields.map((field) => needsModel(page, field, "text"));
}

function passage(page, { pieces, chances, isAnswer, noAnswer, answer }) {
  const most = Math.max(...chances.values, ...noAnswer ?? []);
  const columns = pieces.map((text, place) => [text, chances.row(place), isAnswer[place] ? "answer" : ""]);
  if (noAnswer) columns.unshift(["no answer", noAnswer, `none ${answer ? "" : "answer"}`]);
  return el("div", { class: `lab-fill passage ${pieces.length > 180 ? "long" : ""}` }, columns.map(([piece, [start, end], marks]) => {
    const bar = (name, share) => el("i", { class: name, style: `height: ${(100 * share) / most}%` });
    return el("span", {
      class: `piece ${marks}`,
      onpointermove: (event) => page.tip(event, `start ${percent(start)} · end ${percent(end)}`), onpointerleave: () => page.tip(),
    }, el("span", { class: "bars" }, bar("start", start), bar("end", end)), el("span", {}, piece));
  }));
}

export function tryScreen(page) {
  const root = el("div", { class: "screen try" });
  const way = wayChoice(page, "tried");
  const hasPassage = () => Object.values(page.data?.tried ?? {}).some((found) => found.pieces);
  const hasReasons = () => Object.values(page.data?.tried ?? {}).some((found) => found.why);
  const legend = el("div", { class: "lab-row shade-legend" }, shadeLegend());
  page.watch(() => { [way.hidden, legend.hidden] = [!hasPassage(), !hasReasons()]; });

  function content(found, earlier, tags) {
    if (found.explanation) return explanation(found.explanation);
    if (found.pieces) return passage(page, found);
    if (found.spans) {
      return el("div", { class: "lab-fill spans" }, found.spans.map(([text, tag]) => el("span",
        { class: tag ? "span" : "", style: tag && `--own: ${colour(tags.indexOf(tag) % 7)}` }, text, tag && el("small", {}, tag))));
    }
    return verdict(page, found, earlier);
  }

  function draw() {
    if (isEditing(root)) return;
    const { tried, race } = page.data;
    const ways = hasPassage() ? [shownWay(page, tried)] : [...(race ? WAYS : []), ...(tried.own ? ["own"] : [])];
    const given = Object.values(tried).flatMap((found) => found.spans?.map(([, tag]) => tag) ?? []);
    const known = page.data.task.labels.map((tag) => tag.replace(/^[BIES]-/, "")); // so that a tag keeps its colour
    const tags = [...new Set([...known, ...given.sort()].filter((tag) => tag && tag !== "O"))];
    root.classList.toggle("stacked", Object.values(tried).some((found) => found.spans));
    replace(root, ways.map((each) => {
      const [box, found] = [panel(each, NAMES[each]), tried[each] ?? { explanation: WAITING }];
      box.content.append(content(found, page.data.earlier[each], tags));
      if (found.cutTo) box.aside.textContent = `cut to ${found.cutTo} tokens`;
      if (found.pieces) {
        box.title.textContent += `: ${found.answer ? `“${found.answer}”` : "no answer"}`;
        replace(box.aside, el("span", { class: "swatch start" }, "starts here"), el("span", { class: "swatch end" }, "ends here"));
      }
      return box.root;
    }));
    page.notice(hasPassage() ? "Each token gets two scores. The answer is the span whose start and end scores add up to most" + (tried[ways[0]]?.noAnswer ? ", unless “no answer” has more." : ".")
      : [hasReasons() && "Each word is shaded by its part in the answer.", page.live && `${hasReasons() ? "Click a word to change it, or type" : "Type"} your own input.`,
        race && "These are the models of the race's first seed."].filter(Boolean).join(" "));
  }

  function table({ tried }) {
    const rows = (found) => found.pieces?.flatMap((piece, place) => ["start", "end"].map((name, side) => [`${name}: ${piece.trim()}`, found.chances.at(place, side)]))
      ?? found.spans ?? found.chances ?? [["answer", found.answer ?? ""]];
    const words = ({ why }) => why?.words.map(([part, start, end, score]) => [`word: ${[...why.texts[part]].slice(start, end).join("")}`, score]) ?? [];
    return [["contestant", "item", "value"], ...Object.entries(tried).flatMap(([each, found]) => [...rows(found), ...words(found)].map((row) => [NAMES[each], ...row]))];
  }

  return { controls: [boxes(page), way, legend], root, draw, table };
}
