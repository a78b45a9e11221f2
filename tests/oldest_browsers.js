// @ts-check
// Lists what the given scripts, style sheets and templates use that the oldest browsers in
// package.json lack, by MDN's tables. No linter does so for methods, such as `node.checkVisibility()`.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import * as css from "css-tree";
import ts from "typescript";

const require = createRequire(import.meta.url);
const tables = require("@mdn/browser-compat-data");
/** @type {Record<string, number>} */
const OLDEST = require("../package.json").oldestBrowsers;

/** Where these are ignored, the page looks a little plainer, and works the same. */
const HARMLESS = ["content-visibility", "field-sizing", "scrollbar-width", "text-wrap"];

/** @typedef {any} Feature an entry of the tables, or undefined */

/** @param {Feature} feature @returns {string[]} */
function lackedBy(feature) {
  const support = feature?.__compat?.support;
  const has = (/** @type {string} */ browser) => [support[browser]].flat().some((each) => (
    !(each.prefix || each.flags || each.alternative_name) && parseFloat(`${each.version_added}`.replace("≤", "")) <= OLDEST[browser]));
  return support ? Object.keys(OLDEST).filter((browser) => !has(browser)) : [];
}

/** A name that may mean several features passes if any of them does. @param {string} place @param {string} name @param {Feature[]} meanings */
function check(place, name, meanings) {
  const lacks = meanings.filter((feature) => feature?.__compat).map(lackedBy);
  if (!lacks.length || lacks.some((browsers) => !browsers.length)) return;
  console.log(`${place}: ${name} is not in ${lacks[0].map((browser) => `${browser} ${OLDEST[browser]}`).join(", ")}`);
}

/** Every feature under `table`, however deep, by name. @param {any} table @param {Map<string, Feature[]>} found */
function byName(table, found = new Map()) {
  for (const [key, feature] of Object.entries(table)) {
    if (key === "__compat") continue;
    const name = key.replace(/_static$/, "");
    if (!found.has(name)) found.set(name, []);
    found.get(name)?.push(feature);
    byName(feature, found);
  }
  return found;
}

const OWNERS = { ...tables.api, ...tables.javascript.builtins };
const [MEMBERS, FUNCTIONS] = [byName(OWNERS), byName(tables.css.types)];

/** @param {string} file @param {string} text */
function checkStyles(file, text) {
  const { properties, selectors, types, "at-rules": rules } = tables.css;
  css.walk(css.parse(text, { positions: true, parseCustomProperty: true }), /** @this {any} @param {any} node @param {any} item */ function (node, item) {
    const [place, property] = [`${file}:${node.loc?.start.line}`, this.declaration?.property];
    const hasFallback = node.property && item?.prev?.data.property?.replace("-webkit-", "") === node.property;
    if (hasFallback || HARMLESS.includes(node.property)) return this.skip;
    if (node.type === "Declaration") check(place, node.property, [properties[node.property]]);
    if (node.type === "Identifier" && property) check(place, `${property}: ${node.name}`, [properties[property]?.[node.name]]);
    if (node.type === "Function") check(place, `${node.name}()`, FUNCTIONS.get(node.name) ?? []);
    if (node.type === "Dimension") check(place, node.unit, [types.length[node.unit]]);
    if (node.type.startsWith("Pseudo") && !node.name.startsWith("-")) check(place, `:${node.name}`, [selectors[node.name]]);
    if (node.type === "Atrule") check(place, `@${node.name}`, [rules[node.name]]);
    if (this.rule && ["Rule", "Raw", "Atrule"].includes(node.type)) check(place, "nesting", [selectors.nesting]);
  });
}

/** @param {string[]} files */
function checkScripts(files) {
  const program = ts.createProgram(files, { allowJs: true, target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.ESNext, types: [] });
  const checker = program.getTypeChecker();
  const sources = files.map((file) => /** @type {ts.SourceFile} */ (program.getSourceFile(file)));
  /** @type {ts.Node[]} */
  const nodes = [...sources];
  for (const node of nodes) node.forEachChild((child) => { nodes.push(child); });
  const isOurs = (/** @type {ts.Node} */ node) => checker.getSymbolAtLocation(node)?.declarations?.some((each) => !each.getSourceFile().isDeclarationFile);
  const ourMembers = new Set(nodes.filter((node) => ts.isClassElement(node) || ts.isObjectLiteralElement(node)).map((node) => node.name?.getText()));

  /** @param {ts.PropertyAccessExpression} node @returns {Feature[]} */
  function meanings({ expression, name, parent }) {
    const all = MEMBERS.get(name.text) ?? [];
    if (!all.some((feature) => lackedBy(feature).length) || isOurs(name)) return [];
    const type = checker.getNonNullableType(checker.getTypeAtLocation(expression)).getSymbol()?.name ?? "";
    const owner = OWNERS[expression.getText()] ?? OWNERS[type.replace(/^\w+Iterator$/, "Iterator")] ?? tables.javascript.builtins.Intl[type];
    const exact = owner?.[name.text] ?? owner?.[`${name.text}_static`];
    if (exact) return [exact];
    // Where the owner is unknown, only a call is judged: any other name may be a key of our data.
    const isCall = ts.isCallExpression(parent) && parent.expression === name.parent;
    return isCall && !ourMembers.has(name.text) ? all : [];
  }

  for (const node of nodes.filter(ts.isIdentifier)) {
    const [source, { parent }] = [node.getSourceFile(), node];
    const place = `${source.fileName}:${source.getLineAndCharacterOfPosition(node.getStart()).line + 1}`;
    if (ts.isPropertyAccessExpression(parent) && parent.name === node) check(place, node.text, meanings(parent));
    else if (lackedBy(OWNERS[node.text]).length && !isOurs(node)) check(place, node.text, [OWNERS[node.text]]);
  }
}

const files = process.argv.slice(2);
checkScripts(files.filter((file) => file.endsWith(".js")));
for (const file of files.filter((each) => !each.endsWith(".js"))) {
  const text = readFileSync(file, "utf8");
  const blocks = [...text.matchAll(/(?:<style>|{% block styles %})(.*?)(?:<\/style>|{% endblock %})/gs)];
  checkStyles(file, file.endsWith(".css") ? text : blocks.map(([, block]) => block.replace(/{[{%].*?[%}]}/g, "")).join("\n"));
}
