// The table of findings: search, filters, pages and download. Data enters the page only as text nodes.
// @ts-check
"use strict";

/** @typedef {[severity: string, rule: string, field: string]} Cause */
/** @typedef {[cause: number, file: number, line: ?number, column: ?number, cell: string, record: string, path: string, value: string, message: string]} Entry */
/** @typedef {[firstLine: number, before: string, marked: string, after: string]} Lines */
/** @typedef {{headers: number, skipped: number, cells: string[], marked: ?number}} Row */
/** @typedef {{headers: string[][], excerpts: (Lines | Row | null)[]}} Block */
/**
 * @typedef {object} Finding
 * @property {number} index
 * @property {number} cause
 * @property {string} severity
 * @property {string} rule
 * @property {string} field
 * @property {string} file
 * @property {?number} line
 * @property {?number} column
 * @property {string} cell In a workbook.
 * @property {string} record
 * @property {string} path
 * @property {string} value
 * @property {string} message
 * @property {string} [searched] All of its text in lower case, from the first search on.
 */

const PAGE_ROWS = 50;
const PRINTED_ROWS = 500;
const FILTERS = /** @type {const} */ (["severity", "rule", "field", "file"]);
const CSV_COLUMNS = /** @type {const} */ ([
  "severity", "rule", "file", "line", "column", "cell", "field", "record", "path", "value", "message",
]);

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
function byId(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no ${id}`);
  return found;
}

/** @param {string} id */
const jsonOf = (id) => JSON.parse(byId(id, HTMLScriptElement).text);
/** @param {number} count */
const number = (count) => count.toLocaleString("en");

/** @type {{block: number, files: string[], causes: Cause[], findings: Entry[]}} */
const data = jsonOf("data");
/** @type {Finding[]} */
const findings = data.findings.map(([cause, file, line, column, cell, record, path, value, message], index) => {
  const [severity, rule, field] = data.causes[cause];
  return { index, cause, severity, rule, field, file: data.files[file], line, column, cell, record, path, value, message };
});
/** @type {Map<number, Block>} */
const blocks = new Map();
const search = byId("search", HTMLInputElement);
const filters = FILTERS.map((key) => ({ key, select: byId(key, HTMLSelectElement) }));
/** @type {{cause: ?number, matches: Finding[], first: number}} */
const view = { cause: null, matches: findings, first: 0 };

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {Finding} finding */
const placeOf = ({ file, line, column, cell }) =>
  cell ? `${file} ${cell}` : [file, line, column].filter((part) => part !== null).join(":");

/** @param {Lines} lines */
function drawLines([firstLine, before, marked, after]) {
  const [earlier, later] = [before.split("\n"), after.split("\n")];
  const own = [earlier.pop() ?? "", element("mark", "", marked), later.shift() ?? ""];
  const lines = [...earlier.map((line) => [line]), own, ...later.map((line) => [line])];
  const drawn = lines.flatMap((parts, at) => [element("span", "", String(firstLine + at)), element("code", "", ...parts)]);
  return element("div", "source lines", ...drawn);
}

/**
 * @param {Row} row
 * @param {string[]} headers
 */
function drawCells({ skipped, cells, marked }, headers) {
  const drawn = cells.map((cell, at) => {
    const header = element("dt", "", headers[skipped + at] ?? "(no header)");
    return element("div", "", header, element("dd", "", at === marked ? element("mark", "", cell) : cell));
  });
  return element("dl", "source cells", ...drawn);
}

/** @param {Finding} finding */
function drawSource({ index }) {
  const blockIndex = Math.floor(index / data.block);
  /** @type {Block} */
  const block = blocks.get(blockIndex) ?? jsonOf(`excerpts-${blockIndex}`);
  blocks.set(blockIndex, block);
  const excerpt = block.excerpts[index % data.block];
  if (excerpt === null) return null;
  return Array.isArray(excerpt) ? drawLines(excerpt) : drawCells(excerpt, block.headers[excerpt.headers]);
}

/** @param {Finding} finding */
function drawFinding(finding) {
  const { severity, rule, record, message, path } = finding;
  const row = element(
    "tr",
    "",
    element("td", "place", placeOf(finding)),
    element("td", "", element("b", `tag ${severity}`, `${severity}: ${rule}`)),
    element("td", "record", record),
    element("td", "", element("p", "message", message), element("p", "aside", path)),
  );
  const source = drawSource(finding);
  if (source === null) return [row];
  const cell = element("td", "", source);
  cell.setAttribute("colspan", String(row.children.length));
  return [row, element("tr", "below", cell)];
}

/**
 * @param {number} first
 * @param {number} most
 */
function draw(first = view.first, most = PAGE_ROWS) {
  const { matches, cause } = view;
  const shown = matches.slice(first, first + most);
  byId("rows", HTMLElement).replaceChildren(...shown.flatMap(drawFinding));
  const range = `${number(first + 1)}–${number(first + shown.length)} of ${number(matches.length)}`;
  const narrowed = `${cause === null ? "that match" : "of one cause"}, among ${number(findings.length)}`;
  const status = matches.length < findings.length ? `${range} ${narrowed}` : range;
  byId("status", HTMLElement).textContent = shown.length ? status : "No finding matches";
  byId("pages", HTMLElement).hidden = matches.length <= PAGE_ROWS;
  byId("previous", HTMLButtonElement).disabled = first === 0;
  byId("next", HTMLButtonElement).disabled = first + most >= matches.length;
}

/** @param {Finding} finding */
function searchedText(finding) {
  const { rule, field, record, path, value, message } = finding;
  return (finding.searched ??= [placeOf(finding), rule, field, record, path, value, message].join("\n").toLowerCase());
}

/** A finding matches when it passes every filter and holds every word. */
function applyFilters() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = filters.filter(({ select }) => select.selectedIndex > 0).map(({ key, select }) => ({ key, value: select.value }));
  view.matches = findings.filter(
    (finding) =>
      (view.cause === null || finding.cause === view.cause) &&
      chosen.every(({ key, value }) => finding[key] === value) &&
      words.every((word) => searchedText(finding).includes(word)),
  );
  view.first = 0;
  draw();
}

/** @param {DOMStringMap} wanted A cause, or values for the filters. All else is cleared. */
function showOnly(wanted) {
  search.value = "";
  view.cause = wanted.cause === undefined ? null : Number(wanted.cause);
  for (const { key, select } of filters) {
    select.selectedIndex = Math.max(0, [...select.options].findIndex(({ value }, at) => at > 0 && value === wanted[key]));
  }
  applyFilters();
}

/** @param {number} pages */
function turn(pages) {
  view.first += pages * PAGE_ROWS;
  draw();
  byId("findings", HTMLElement).focus({ preventScroll: true });
  byId("findings", HTMLElement).scrollIntoView();
}

/**
 * An apostrophe keeps a spreadsheet from running the text as a formula. Signed numbers need none.
 * @param {string | number | null} value
 */
function csvCell(value) {
  const text = String(value ?? "");
  const isFormula = /^[' ]*(?:[=@]|[+-](?!\d[\d.,]*$))/.test(text);
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

/** Every finding that matches, on all pages. The byte order mark tells Excel the encoding. */
function download() {
  const rows = view.matches.map((finding) => CSV_COLUMNS.map((key) => csvCell(finding[key])).join(","));
  const text = `\uFEFF${CSV_COLUMNS.join(",")}\r\n${rows.map((row) => `${row}\r\n`).join("")}`;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = "findings.csv";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

for (const { key, select } of filters) {
  const values = key === "file" ? data.files : data.causes.map((cause) => cause[FILTERS.indexOf(key)]);
  select.add(new Option("All"));
  for (const value of [...new Set(values)].sort()) select.add(new Option(value || "(none)", value));
  select.addEventListener("change", applyFilters);
}
for (const link of document.querySelectorAll("a")) link.addEventListener("click", () => showOnly(link.dataset));
search.addEventListener("input", applyFilters);
byId("sources", HTMLInputElement).addEventListener("change", function () {
  byId("table", HTMLElement).classList.toggle("brief", !this.checked);
});
byId("clear", HTMLElement).addEventListener("click", () => showOnly({}));
byId("download", HTMLElement).addEventListener("click", download);
byId("previous", HTMLElement).addEventListener("click", () => turn(-1));
byId("next", HTMLElement).addEventListener("click", () => turn(1));
addEventListener("beforeprint", () => draw(0, PRINTED_ROWS));
addEventListener("afterprint", () => draw());
draw();
