// Sorts the tables, and opens them for print.

const asNumber = (text) => parseFloat(text.replace(/[,<>]/g, "").replace("\u2212", "-"));

function sortBy(header) {
  const direction = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentElement.children) other.ariaSort = null;
  header.ariaSort = direction > 0 ? "ascending" : "descending";
  const body = header.closest("table").tBodies[0];
  const text = (row) => row.cells[header.cellIndex].textContent;
  const isNumeric = header.classList.contains("number");
  const compare = isNumeric
    ? (a, b) => asNumber(text(a)) - asNumber(text(b))
    : (a, b) => text(a).localeCompare(text(b), "en", { numeric: true });
  // Cells without a value go last, whichever the direction.
  const isBlank = (row) => (isNumeric ? Number.isNaN(asNumber(text(row))) : !text(row));
  body.append(...[...body.rows].sort((a, b) => isBlank(a) - isBlank(b) || direction * compare(a, b)));
}

for (const header of all("thead th")) header.addEventListener("click", () => sortBy(header));

for (const details of all("details.table")) {
  details.addEventListener("toggle", () => {
    const [row, box] = [details.querySelector("tr.picked"), details.querySelector(".scroll")];
    if (row) box.scrollTop = row.offsetTop - box.clientHeight / 2;
  });
}

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint.push(...all("details:not([open])"));
  for (const details of openedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
  openedForPrint = [];
});
