// Marks the picked country behind and around its marks, whose own colours carry meaning.

// A mark's label names its country as "Name [CODE]".
const isOfPicked = (mark) => `${mark.getAttribute("aria-label")}:`.includes(` [${picked.code}]:`);
const squashed = (text) => text.replace(/\s/g, "");

function highlight(figure) {
  const svg = figure.querySelector("svg");
  if (!svg) return;
  for (const band of all(".band", svg)) band.remove();
  for (const each of all(".picked", svg)) each.classList.remove("picked");
  if (!picked.code || !picker) return;
  const names = [squashed(picked.name), picked.code];
  const labels = all(".role-axis-label text", svg).filter((label) => names.includes(squashed(label.textContent)));
  const rows = labels.filter((label) => !/rotate/.test(label.getAttribute("transform")) && label.getAttribute("text-anchor") === "end");
  const marks = all(MARKS, svg).filter(isOfPicked);
  // A figure with rows for many countries needs only its band, and one about this country nothing.
  const isAlone = all(MARKS, svg).every((mark) => isOfPicked(mark) || !/ \[.+\]/.test(mark.getAttribute("aria-label")));
  const haloed = isAlone && !rows.length ? [] : marks.filter((mark) => !rows.length || /point|circle/.test(mark.getAttribute("aria-roledescription")));
  const bands = rows.map((label) => bandBehind(label, svg));
  for (const each of [...labels, ...haloed]) each.classList.add("picked");
  svg.firstElementChild.after(...bands);
}

function bandBehind(label, svg) {
  const [box, frame] = [label, svg].map((each) => each.getBoundingClientRect());
  const scale = svg.viewBox.baseVal.height / (frame.height || 1);
  const band = document.createElementNS(svg.namespaceURI, "rect");
  const place = { class: "band", x: 0, width: "100%", y: (box.top - frame.top) * scale - 1, height: box.height * scale + 2 };
  for (const [name, value] of Object.entries(place)) band.setAttribute(name, value);
  return band;
}

function highlightRows() {
  for (const row of all("tr[data-country]")) {
    row.classList.toggle("picked", Boolean(picker && picked.code) && row.dataset.country === picked.code);
  }
}
