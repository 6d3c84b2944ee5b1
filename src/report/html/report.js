// The table of findings: search, filters, pages and download. Data enters the page only as text nodes.
// @ts-check
"use strict";

/** @typedef {[severity: string, rule: string, field: string]} Cause */
/** @typedef {[cause: number, file: number, line: ?number, column: ?number, place: string, record: string, path: string, value: string, message: string]} Entry */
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
 * @property {string} place Where in its file it is, in words.
 * @property {string} record
 * @property {string} path
 * @property {string} value
 * @property {string} message
 * @property {{own: string, nearby: string}} [searched] Its text and its lines of XML, from the first search on.
 */
/**
 * @typedef {object} Filter One thing that narrows the table.
 * @property {string} label
 * @property {(finding: Finding) => boolean} keeps
 * @property {() => void} remove
 */

const PAGE_ROWS = 50;
const PRINTED_ROWS = 500;
const LISTS = /** @type {const} */ (["severity", "rule", "field", "file"]);
const DOWNLOAD_COLUMNS = /** @type {const} */ ([
  "severity", "rule", "file", "place", "line", "field", "record", "value", "message", "path",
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
const findings = data.findings.map(([cause, file, line, column, place, record, path, value, message], index) => {
  const [severity, rule, field] = data.causes[cause];
  return { index, cause, severity, rule, field, file: data.files[file], line, column, place, record, path, value, message };
});
/** @type {Map<number, Block>} */
const blocks = new Map();
const search = byId("search", HTMLInputElement);
const lists = LISTS.map((key) => ({ key, select: byId(key, HTMLSelectElement) }));
/** @type {{cause: ?{index: number, title: string}, record: ?string, matches: Finding[], first: number}} */
const view = { cause: null, record: null, matches: findings, first: 0 };
/** @type {Map<string, string> | undefined} */
let recordsByFoldedKey;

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

/**
 * @param {string} className
 * @param {string} text
 * @param {() => void} action
 */
function button(className, text, action) {
  const made = element("button", className, text);
  made.addEventListener("click", action);
  return made;
}

/**
 * The lines of XML around a finding, or the cells of its row.
 * @param {Finding} finding
 * @returns {{lines?: Lines, cells?: {header: string, text: string, isMarked: boolean}[]}}
 */
function sourceOf({ index }) {
  const blockIndex = Math.floor(index / data.block);
  /** @type {Block} */
  const block = blocks.get(blockIndex) ?? jsonOf(`excerpts-${blockIndex}`);
  blocks.set(blockIndex, block);
  const excerpt = block.excerpts[index % data.block];
  if (excerpt === null) return {};
  if (Array.isArray(excerpt)) return { lines: excerpt };
  const headers = block.headers[excerpt.headers];
  const cells = excerpt.cells.map((text, at) => {
    return { header: headers[excerpt.skipped + at] || "(no header)", text, isMarked: at === excerpt.marked };
  });
  return { cells };
}

/** @param {Lines} lines */
function drawLines([firstLine, before, marked, after]) {
  const [earlier, later] = [before.split("\n"), after.split("\n")];
  const own = [earlier.pop() ?? "", element("mark", "", marked), later.shift() ?? ""];
  const lines = [...earlier.map((line) => [line]), own, ...later.map((line) => [line])];
  const drawn = lines.flatMap((parts, at) => [element("span", "", String(firstLine + at)), element("code", "", ...parts)]);
  return element("div", "source lines", ...drawn);
}

/** @param {Finding} finding */
function drawSource(finding) {
  const { lines, cells } = sourceOf(finding);
  if (!cells) return lines ? drawLines(lines) : null;
  const drawn = cells.map(({ header, text, isMarked }) =>
    element("div", "", element("dt", "", header), element("dd", "", isMarked ? element("mark", "", text) : text)),
  );
  return element("dl", "source cells", ...drawn);
}

/** @param {string} record */
function drawRecord(record) {
  const drawn = button("link", record, () => showOnly({ record }));
  drawn.title = "Show only this record";
  return drawn;
}

/** @param {Finding} finding */
function drawFinding(finding) {
  const { severity, rule, file, place, record, message, path } = finding;
  const row = element(
    "tr",
    "",
    element("td", "", element("p", "file", file), element("p", "place", place)),
    element("td", "", element("b", `tag ${severity}`, `${severity}: ${rule}`)),
    element("td", "record", record && drawRecord(record)),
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
  const { matches } = view;
  const shown = matches.slice(first, first + most);
  byId("rows", HTMLElement).replaceChildren(...shown.flatMap(drawFinding));
  const range = `${number(first + 1)}–${number(first + shown.length)} of ${number(matches.length)}`;
  const status = matches.length < findings.length ? `${range} that match, among ${number(findings.length)}` : range;
  byId("status", HTMLElement).textContent = shown.length ? status : "No finding matches these filters";
  byId("pages", HTMLElement).hidden = matches.length <= PAGE_ROWS;
  byId("previous", HTMLButtonElement).disabled = first === 0;
  byId("next", HTMLButtonElement).disabled = first + most >= matches.length;
}

/**
 * Text in the form in which it is compared.
 * @param {string} text
 */
const folded = (text) => text.normalize().toLowerCase().replace(/\s+/g, " ");

/** @param {Finding} finding */
function searchedText(finding) {
  if (finding.searched) return finding.searched;
  const { file, line, column, place, rule, field, record, path, value, message } = finding;
  const { lines, cells = [] } = sourceOf(finding);
  // The place is also there as a log prints it, so that it can be pasted from one.
  const logged = [file, line, column].filter((part) => part !== null).join(":");
  const own = [logged, place, rule, field, record, path, value, message, ...cells.map(({ text }) => text)];
  // An IBAN is typed with or without its spaces.
  const joined = [value, ...cells.map(({ text }) => text)].map((text) => folded(text ?? "").replace(/(?<=\d) | (?=\d)/g, ""));
  finding.searched = { own: [...own.map((text) => folded(String(text ?? ""))), ...joined].join("\n"), nearby: folded(lines?.slice(1).join("") ?? "") };
  return finding.searched;
}

/**
 * The key of the record that is spelled like this, apart from case.
 * @param {string} text
 */
function recordNamed(text) {
  recordsByFoldedKey ??= new Map(findings.filter(({ record }) => record).map(({ record }) => [folded(record), record]));
  return recordsByFoldedKey.get(folded(text));
}

/**
 * A word matches anywhere. A phrase in quotes and the key of a record match only as a whole, so A-1 does not find A-10.
 * @param {string} term
 * @returns {(finding: Finding) => boolean}
 */
function matcherOf(term) {
  const text = folded(term.replaceAll('"', ""));
  const isKey = recordNamed(text) !== undefined;
  const literal = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  // The key A-1 is no part of A-1-2.
  const joint = isKey ? "[-_/.]?" : "";
  const whole = new RegExp(`(?<![\\p{L}\\p{N}]${joint})${literal}(?!${joint}[\\p{L}\\p{N}])`, "u");
  const mustBeWhole = isKey || /^".+"$/.test(term);
  /** @param {string} searched */
  const holds = (searched) => searched.includes(text) && (!mustBeWhole || whole.test(searched));
  return (finding) => {
    const { own, nearby } = searchedText(finding);
    // The lines around a finding may show the key of a neighbouring record.
    return holds(own) || (!isKey && holds(nearby));
  };
}

/** @returns {Filter[]} */
function activeFilters() {
  /** @type {Filter[]} */
  const active = [];
  const { cause, record } = view;
  if (cause !== null) {
    active.push({ label: `Cause: ${cause.title}`, keeps: (finding) => finding.cause === cause.index, remove: () => (view.cause = null) });
  }
  if (record !== null) {
    active.push({ label: `Record: ${record}`, keeps: (finding) => finding.record === record, remove: () => (view.record = null) });
  }
  for (const { key, select } of lists.filter(({ select }) => select.selectedIndex > 0)) {
    const { value, text } = select.options[select.selectedIndex];
    const label = `${key[0].toUpperCase()}${key.slice(1)}: ${text}`;
    active.push({ label, keeps: (finding) => finding[key] === value, remove: () => (select.selectedIndex = 0) });
  }
  const matchers = (search.value.match(/"[^"]+"|\S+/g) ?? []).map(matcherOf);
  if (matchers.length > 0) {
    const label = `Search: ${search.value.trim()}`;
    active.push({ label, keeps: (finding) => matchers.every((matches) => matches(finding)), remove: () => (search.value = "") });
  }
  return active;
}

/** @param {Filter} filter */
function drawFilter({ label, remove }) {
  const drawn = button("filter", label, () => {
    remove();
    applyFilters();
    focusTable();
  });
  drawn.setAttribute("aria-label", `Remove the filter ${label}`);
  return drawn;
}

function applyFilters() {
  const active = activeFilters();
  view.matches = findings.filter((finding) => active.every(({ keeps }) => keeps(finding)));
  view.first = 0;
  const drawn = active.map(drawFilter);
  // Other findings may hold a key too, as they do when it is a small number.
  const record = search.value.trim() && recordNamed(search.value.trim());
  if (record && view.matches.some((finding) => finding.record !== record)) {
    drawn.push(button("link", `Show only the record ${record}`, () => showOnly({ record })));
  }
  byId("chosen", HTMLElement).replaceChildren(...drawn);
  byId("active", HTMLElement).hidden = active.length === 0;
  draw();
}

/** @param {DOMStringMap} wanted A cause with its title, a record, or values for the lists. All else is cleared. */
function showOnly(wanted) {
  search.value = "";
  view.cause = wanted.cause === undefined ? null : { index: Number(wanted.cause), title: wanted.title ?? "" };
  view.record = wanted.record ?? null;
  for (const { key, select } of lists) {
    select.selectedIndex = Math.max(0, [...select.options].findIndex(({ value }, at) => at > 0 && value === wanted[key]));
  }
  applyFilters();
  focusTable();
}

/** The control that had the focus may be gone, and the filters must be in sight. */
function focusTable() {
  const section = byId("findings", HTMLElement);
  section.focus({ preventScroll: true });
  if (section.getBoundingClientRect().top < 0) section.scrollIntoView();
}

/** @param {number} pages */
function turn(pages) {
  view.first += pages * PAGE_ROWS;
  draw();
  focusTable();
}

/**
 * An apostrophe keeps a spreadsheet from running the text as a formula. Signed numbers need none.
 * @param {string | number | null} value
 */
function csvCell(value) {
  // A spreadsheet may start a new row at a line break, and take what follows for a formula.
  const text = String(value ?? "").replaceAll("\n", " ");
  const isFormula = /^['\s]*(?:[=@]|[+-](?!\d[\d.,]*$))/.test(text);
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

/** The rows of the download: each finding that matches, and then the cells of its row under their own headers. */
function downloadedRows() {
  /** @type {string[]} */
  const header = [...DOWNLOAD_COLUMNS];
  /** @type {Map<string, number[]>} A table may have several columns of one name. */
  const columnsByHeader = new Map();
  const rows = view.matches.map((finding) => {
    const row = DOWNLOAD_COLUMNS.map((key) => finding[key]);
    for (const cell of sourceOf(finding).cells ?? []) {
      const columns = columnsByHeader.get(cell.header) ?? [];
      columnsByHeader.set(cell.header, columns);
      let column = columns.find((known) => row[known] === undefined);
      if (column === undefined) {
        column = header.length;
        columns.push(column);
        header.push(DOWNLOAD_COLUMNS.some((name) => name === cell.header) ? `${cell.header} (cell)` : cell.header);
      }
      row[column] = cell.text;
    }
    return row;
  });
  return [header, ...rows].map((row) => header.map((_, column) => csvCell(row[column] ?? null)));
}

/** @param {string} text */
function inUtf16(text) {
  const bytes = new DataView(new ArrayBuffer(2 * text.length));
  for (let at = 0; at < text.length; at++) bytes.setUint16(2 * at, text.charCodeAt(at), true);
  return bytes;
}

/** Excel splits UTF-8 at the list separator of its locale, but UTF-16 with a byte order mark at tabs in every locale. */
function download() {
  const lines = downloadedRows().map((row) => `${row.join("\t")}\r\n`);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\uFEFF", ...lines].map(inUtf16), { type: "text/csv" }));
  link.download = "findings.csv";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

for (const { key, select } of lists) {
  const values = key === "file" ? data.files : data.causes.map((cause) => cause[LISTS.indexOf(key)]);
  select.add(new Option("All"));
  for (const value of [...new Set(values)].sort()) select.add(new Option(value || "(none)", value));
  select.addEventListener("change", applyFilters);
}
for (const link of document.querySelectorAll("a")) {
  link.addEventListener("click", () => showOnly({ ...link.dataset, title: link.text }));
}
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
