// It checks the files that tsconfig.json lists: add each new or rewritten one there.

import { readFileSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

const { files } = JSON.parse(readFileSync("tsconfig.json", "utf8"));

export default [
  { ignores: ["**/*.{js,cjs,mjs}", ".venv/", "build/", ...files.map((file) => `!${file}`)] },
  { ...js.configs.recommended, languageOptions: { globals: globals.browser } },
];
