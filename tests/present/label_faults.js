// Every label in the report's figures that is under 10 px, clipped, or over another upright one.
() => [...document.querySelectorAll("figure svg")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect();
  const scale = frame.width / svg.viewBox.baseVal.width;
  const isScrolled = svg.parentElement.scrollWidth > svg.parentElement.clientWidth + 1;
  const labels = [...svg.querySelectorAll("text")]
    .filter((text) => text.textContent.trim() && text.getBoundingClientRect().width && text.getAttribute("opacity") !== "0")
    .map((text) => ({
      name: `${svg.closest("figure").id}: ${text.textContent}`,
      box: text.getBoundingClientRect(),
      size: scale * parseFloat(text.getAttribute("font-size")),
      slanted: /rotate\((?!-?90|270)/.test(text.getAttribute("transform")),
    }));
  const shared = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
  const overlap = (a, b) => Math.min(shared(a, b, "left", "right"), shared(a, b, "top", "bottom"));
  const clipped = ({ box }) =>
    shared(box, frame, "left", "right") < box.width - 1 || shared(box, frame, "top", "bottom") < box.height - 1;
  const upright = labels.filter((label) => !label.slanted);
  return [
    ...(isScrolled ? [`${svg.closest("figure").id}: is wider than its room`] : []),
    ...labels.filter(({ size }) => size < 9.95).map((label) => `${label.name} has ${label.size} px`),
    ...labels.filter(clipped).map((label) => `${label.name} is clipped`),
    ...upright.flatMap((one, n) =>
      upright.slice(0, n).filter((other) => overlap(one.box, other.box) > 2.5).map((other) => `${one.name} overlaps ${other.name}`)),
  ];
})
