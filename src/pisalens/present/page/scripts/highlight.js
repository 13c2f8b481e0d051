// Marks the picked country behind and around its marks, whose own colours carry meaning.

// A mark's label names its country as "Name [CODE]".
const isOfPicked = (mark) => `${mark.getAttribute("aria-label")}:`.includes(` [${picked.code}]:`);
const isOfAnother = (mark) => / \[.+\]/.test(mark.getAttribute("aria-label")) && !isOfPicked(mark);
const panelOf = (label) => label.closest(".role-axis").parentElement;
const squashed = (text) => text.replace(/\s/g, "");

function highlight(figure) {
  const svg = figure.querySelector("svg");
  if (!svg) return;
  for (const each of all(".band, .ring", svg)) each.remove();
  for (const each of all(".picked", svg)) each.classList.remove("picked");
  if (!picked.code || !picker) return;
  const names = [squashed(picked.name), picked.code];
  const labels = all(".role-axis-label text", svg).filter((label) => names.includes(squashed(label.textContent)));
  const rows = labels.filter((label) => !/rotate/.test(label.getAttribute("transform")) && label.getAttribute("text-anchor") !== "middle");
  const bands = rows.map((label) => bandBehind(label, svg));
  // A row needs only its band, and a panel about this country alone needs nothing.
  const isInBand = (mark) => rows.some((label) => panelOf(label).contains(mark));
  const marks = all(MARKS, svg).filter((mark) => isOfPicked(mark) && !isInBand(mark) && [...mark.parentElement.children].some(isOfAnother));
  for (const each of [...labels, ...marks]) each.classList.add("picked");
  for (const mark of marks) mark.parentElement.append(...ringsAround(mark), mark);
  svg.firstElementChild.after(...bands);
}

// A dark ring, with a white one between it and the mark. Texts and thin lines are made bold instead.
function ringsAround(mark) {
  const [kind, ownWidth] = [mark.getAttribute("aria-roledescription"), Number(mark.getAttribute("stroke-width"))];
  const isLine = /^(line|rule)/.test(kind);
  mark.classList.toggle("thin", isLine && ownWidth < 3);
  if (mark.matches("text, .thin")) return [];
  const gap = /point|circle|square/.test(kind) ? 5 : isLine ? ownWidth : 1.5;
  const d = mark.getAttribute("d") ?? `M0,0L${mark.getAttribute("x2")},${mark.getAttribute("y2")}`;
  const shape = { d, transform: mark.getAttribute("transform") ?? "", class: "ring", fill: "none" };
  return [["#1f2933", gap + 3], ["white", gap]].map(([stroke, width]) => svgElement("path", { ...shape, stroke, "stroke-width": width }));
}

function svgElement(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function bandBehind(label, svg) {
  const [box, panel, frame] = [label, panelOf(label), svg].map((each) => each.getBoundingClientRect());
  const scale = svg.viewBox.baseVal.height / (frame.height || 1);
  const across = { x: (panel.left - frame.left) * scale - 3, width: panel.width * scale + 6 };
  return svgElement("rect", { class: "band", ...across, y: (box.top - frame.top) * scale - 1, height: box.height * scale + 2 });
}

function highlightRows() {
  for (const row of all("tr[data-country]")) {
    row.classList.toggle("picked", Boolean(picker && picked.code) && row.dataset.country === picked.code);
  }
}
