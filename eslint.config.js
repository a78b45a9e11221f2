// Like tsc, it checks the files that start with "// @ts-check". Start each new or rewritten file so.

import { readFileSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

const isTyped = (file) => readFileSync(file, "utf8").startsWith("// @ts-check");

export default [
  { ignores: ["*", "!widgets/", (file) => file.endsWith(".js") && !isTyped(file)] },
  { ...js.configs.recommended, languageOptions: { globals: globals.browser } },
];
