// A typed input through each contestant's model.

import { explanation, labelled, needsModel, panel } from "../frame/controls.js";
import { colour, el, replace } from "../frame/dom.js";
import { percent } from "../frame/numbers.js";
import { ranked } from "../frame/ranked.js";
import { NAMES, said, shownWay, WAITING, wayChoice, WAYS } from "./parts.js";

/** Both boxes are sent together, since either may still hold the view's own example. */
function boxes(page) {
  let known;
  const send = () => page.set({ text: inputs[0].value, pair: fields[1].hidden ? "" : inputs[1].value });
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

export function tryScreen(page) {
  const root = el("div", { class: "screen try" });
  const way = wayChoice(page, "tried");
  const hasPassage = () => Object.values(page.data?.tried ?? {}).some((found) => found.pieces);
  page.watch(() => { way.hidden = !hasPassage(); });

  function passage({ pieces, chances, isAnswer, noAnswer, answer }) {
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

  function content(found, tags) {
    if (found.explanation) return explanation(found.explanation);
    if (found.pieces) return passage(found);
    if (found.spans) {
      return el("div", { class: "lab-fill spans" }, found.spans.map(([text, tag]) => el("span",
        { class: tag ? "span" : "", style: tag && `--own: ${colour(tags.indexOf(tag) % 7)}` }, text, tag && el("small", {}, tag))));
    }
    const { range } = page.data.task;
    return el("div", { class: `lab-fill verdict ${found.kind}` }, el("p", { title: said(found.answer) }, said(found.answer)),
      range && el("small", {}, `The labels run from ${said(range[0])} to ${said(range[1])}.`),
      found.chances && el("div", { class: "lab-ranking" },
        found.chances.map(([name, share]) => ranked(name, share, percent(share), { class: name === found.answer ? "own" : "", title: name }))));
  }

  function draw() {
    const { tried } = page.data;
    const ways = hasPassage() ? [shownWay(page, tried)] : [...WAYS, ...(tried.own ? ["own"] : [])];
    const given = Object.values(tried).flatMap((found) => found.spans?.map(([, tag]) => tag) ?? []);
    const known = page.data.task.labels.map((tag) => tag.replace(/^[BIES]-/, "")); // so that a tag keeps its colour
    const tags = [...new Set([...known, ...given.sort()].filter((tag) => tag && tag !== "O"))];
    root.classList.toggle("stacked", Object.values(tried).some((found) => found.spans));
    replace(root, ways.map((each) => {
      const [box, found] = [panel(each, NAMES[each]), tried[each] ?? { explanation: WAITING }];
      box.content.append(content(found, tags));
      if (found.cutTo) box.aside.textContent = `cut to ${found.cutTo} tokens`;
      if (found.pieces) {
        box.title.textContent += `: ${found.answer ? `“${found.answer}”` : "no answer"}`;
        replace(box.aside, el("span", { class: "swatch start" }, "starts here"), el("span", { class: "swatch end" }, "ends here"));
      }
      return box.root;
    }));
    page.notice(hasPassage() ? "Each token gets two scores. The answer is the span whose start and end scores add up to most" + (tried[ways[0]]?.noAnswer ? ", unless “no answer” has more." : ".")
      : `${page.live ? "Type your own input and press Enter. " : ""}These are the models of the race's first seed.`);
  }

  function table({ tried }) {
    const rows = (found) => found.pieces?.flatMap((piece, place) => ["start", "end"].map((name, side) => [`${name}: ${piece.trim()}`, found.chances.at(place, side)]))
      ?? found.spans ?? found.chances ?? [["answer", found.answer ?? ""]];
    return [["contestant", "item", "value"], ...Object.entries(tried).flatMap(([each, found]) => rows(found).map((row) => [NAMES[each], ...row]))];
  }

  return { controls: [boxes(page), way], root, draw, table };
}
