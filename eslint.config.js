// It checks the files that tsconfig.json lists. Add each new or rewritten one there, and start it
// with "// @ts-check": the older files that it imports have no types.

import { readFileSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

const { files } = JSON.parse(readFileSync("tsconfig.json", "utf8"));

export default [
  { ignores: ["**/*.{js,cjs,mjs}", ".venv/", "build/", ...files.map((file) => `!${file}`)] },
  { ...js.configs.recommended, languageOptions: { globals: globals.browser } },
];
