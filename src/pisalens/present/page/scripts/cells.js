// A table's cells as a spreadsheet wants them: a code beside each name, and one number in a cell.

const NUMBER = String.raw`[-+\u2212]?\d[\d,]*\.?\d*(?:e[-+]?\d+)?`;
const CELL = new RegExp(String.raw`^(${NUMBER})(%?) ?(\**)(?: \((${NUMBER})%?(?: to (${NUMBER})%?)?\))? ?(\**)$`);
const RANGE = new RegExp(`^(${NUMBER})%? to (${NUMBER})%?$`);
const plainNumber = (text = "") => text.replace(/[,+](?!\d+$)|,|^\+/g, "").replace("\u2212", "-");
// Text that a spreadsheet would run as a formula gets an apostrophe, as in the saved CSV files.
const plainText = (text) => (/^\s*[=+\-@]/.test(text) ? `'${text}` : text);

// Gives the columns for one of the table's, each as a heading and a function of a row.
function exportedColumns(header, table) {
  const [heading, text] = [header.textContent, (row) => row.cells[header.cellIndex].textContent];
  const whole = [heading, (row) => plainText(text(row))];
  if ("isCountry" in header.dataset) return [whole, ["Code", (row) => plainText(row.dataset.country)]];
  if (!header.classList.contains("number")) return [whole];
  const rows = [...table.tBodies[0].rows];
  if (rows.some((row) => RANGE.test(text(row)))) {
    const end = (n) => (row) => plainNumber(text(row).match(RANGE)?.[n] ?? text(row));
    return [[`${heading}, from`, end(1)], [`${heading}, to`, end(2)]];
  }
  const pieces = (row) => text(row).match(CELL);
  const matches = rows.map(pieces).filter(Boolean);
  const has = (n) => matches.some((match) => match[n]);
  const piece = (n) => (row) => plainNumber(pieces(row)?.[n]);
  const columns = [[has(2) ? `${heading} (%)` : heading, (row) => (pieces(row) ? piece(1)(row) : whole[1](row))]];
  const isError = /standard error/i.test([header, ...all(":scope > :is(summary, p)", table.closest("details"))].map((each) => each.textContent).join());
  if (has(5)) columns.push([`${heading}, from`, piece(4)], [`${heading}, to`, piece(5)]);
  else if (has(4)) columns.push([`${heading}, ${isError ? "standard error" : "in brackets"}`, piece(4)]);
  if (has(3) || has(6)) columns.push([`${heading}, stars`, (row) => piece(3)(row) + piece(6)(row)]);
  return columns;
}

function cellsOf(table, rows = [...table.tBodies[0].rows], headers = all("thead th", table)) {
  const columns = headers.flatMap((header) => exportedColumns(header, table));
  return [columns.map(([heading]) => plainText(heading)), ...rows.map((row) => columns.map(([, value]) => value(row)))];
}

function delimited(rows, separator) {
  const quoted = (cell) => (cell.includes(separator) || cell.includes('"') ? `"${cell.replaceAll('"', '""')}"` : cell);
  return rows.map((row) => `${row.map(quoted).join(separator)}\r\n`).join("");
}

addEventListener("copy", (event) => {
  const selection = getSelection();
  const shared = selection.rangeCount && selection.getRangeAt(0).commonAncestorContainer;
  // Text within one cell, or a table with the text around it, is copied as it stands.
  if (!shared?.matches?.("tr, thead, tbody, table, .table .scroll")) return;
  const table = shared.closest(".scroll").firstElementChild;
  const isChosen = (part) => selection.containsNode(part, true);
  const rows = [...table.tBodies[0].rows].filter(isChosen);
  const headers = all("thead th", table).filter((header) => !shared.matches("tr") || isChosen(shared.cells[header.cellIndex]));
  event.clipboardData.setData("text/plain", delimited(cellsOf(table, rows, headers).slice(isChosen(table.tHead) ? 0 : 1), "\t"));
  event.preventDefault();
});
