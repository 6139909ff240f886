// Tables as io/spreadsheet.py writes them: what a spreadsheet would not leave alone gets an apostrophe.
const FORMULA = /^'*\s*[=+\-@]./s, NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$/;
const FRAGILE = /^(\s*["'=+\-@#.$(\d]|(true|false)$|[a-z]{3,9}[-/ ]\d{1,4}$)/i;
const forPrograms = (text) => (FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text);
const forEditing = (text) => (FRAGILE.test(text) ? `'${text}` : text);
// A spreadsheet may split at semicolons and commas too, which must not start a formula either.
const asProse = (text) => forEditing(text.replace(/[\t\r\n]+/g, " ").replace(/([;,])(?=\s*[=+\-@])/g, "$1'"));

function asTable(rows) {
  const quoted = (cell) => (/[\t\r\n"]|^ | $/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  return new Blob(rows.map((row) => `${row.map(quoted).join("\t")}\n`), { type: "text/tab-separated-values" });
}

function download(name, blob) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
