// The buttons that save a figure or a table.

const PNG_SCALE = 3, LARGEST_CANVAS = 16e6;

function download(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function toPng(text, width, height) {
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const scale = Math.min(PNG_SCALE, Math.sqrt(LARGEST_CANVAS / (width * height)));
  const canvas = Object.assign(document.createElement("canvas"), { width: width * scale, height: height * scale });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

// The figure is drawn again at its full width, with its title and source.
async function saveFigure(figure, kind) {
  const name = [figure.dataset.name, "varies" in figure.dataset && picked.code].filter(Boolean).join("-");
  const svg = await drawFigure(figure, picked.code, 0);
  const text = new XMLSerializer().serializeToString(svg);
  const { width, height } = svg.viewBox.baseVal;
  download(kind === "png" ? await toPng(text, width, height) : new Blob([text], { type: "image/svg+xml" }), `${name}.${kind}`);
}

async function saveTable(details, kind, button) {
  const cells = cellsOf(details.querySelector("table"));
  if (kind === "csv") {
    // Without the mark at the start, Excel misreads letters such as ü.
    return download(new Blob(["\ufeff", delimited(cells, ",")], { type: "text/csv" }), `${details.id}.csv`);
  }
  button.textContent = await navigator.clipboard.writeText(delimited(cells, "\t")).then(() => "Copied", () => "Not allowed");
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

for (const button of all("button[data-save]")) {
  const [figure, kind] = [button.closest("figure"), button.dataset.save];
  button.addEventListener("click", () => (figure ? saveFigure(figure, kind) : saveTable(button.closest("details"), kind, button)));
}
