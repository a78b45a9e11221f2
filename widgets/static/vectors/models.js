// Where the vectors come from: a model by name or path, or an uploaded file.

import { button, modelChoice, needsModel, shownWhen, toggle } from "../frame/controls.js";
import { el } from "../frame/dom.js";
import { uploadProblem } from "../frame/upload.js";

export function modelControls(page) {
  async function upload(file) {
    const problem = uploadProblem(page, file);
    if (problem) throw new Error(problem);
    page.set({ model: await page.ask("upload", { name: file.name }, { bytes: await file.arrayBuffer() }) });
  }
  const chooser = el("input", {
    type: "file",
    hidden: true,
    "aria-label": "File of vectors",
    onchange: () =>
      chooser.files[0] &&
      page.until(
        upload(chooser.files[0]).finally(() => {
          chooser.value = "";
        }),
      ),
  });
  const title = "word2vec's text or binary format, GloVe's, or fastText's .vec";
  const opener = button("Upload vectors…", () => chooser.click(), { title });
  const skip = toggle(
    page,
    "skip_rare",
    "Skip rare words",
    "Words that the model saw fewer than 50 times are never an answer",
  );
  shownWhen(page, () => page.data?.rare, skip);
  return [skip, modelChoice(page, "model", "Model"), needsModel(page, opener, "model"), chooser];
}
