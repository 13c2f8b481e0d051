// Lays a chart out again for a narrow screen, with no text under 10 px.

const PADDING = 4, LINE = 12, LEAST_PLOT = 110;
const LEGEND_CHANNELS = ["color", "fill", "stroke", "shape", "size", "opacity", "strokeDash"];

const isDiscrete = (channel) => ["nominal", "ordinal"].includes(channel.type);
const isText = (value) => typeof value === "string" || Array.isArray(value);
const partsOf = (part) => [part, ...[...CHILDREN.flatMap((key) => part[key] ?? []), ...(part.spec ? [part.spec] : [])].flatMap(partsOf)];
const channelsOf = (panel, name) => partsOf(panel).map((part) => part.encoding?.[name]).filter((channel) => channel?.field);

// Changes the chart in place. `squeeze` is what an earlier try was too wide by.
function fit(chart, room, hasOwnLayout, squeeze) {
  const inside = room - 2 * PADDING;
  const panels = stack(chart, hasOwnLayout);
  const gutter = Math.max(0, ...panels.map((panel) => fitRows(panel, chart)));
  for (const panel of panels) {
    fitLegends(panel, chart, inside - gutter - squeeze);
    const free = Math.max(inside - gutter - squeeze - 4, LEAST_PLOT);
    if (!hasOwnLayout || (squeeze && panel.width > free)) fitWidth(panel, chart, free);
  }
  for (const part of partsOf(chart)) {
    fitTitle(part, part === chart ? inside : inside - squeeze, !hasOwnLayout || panels.includes(part));
    enlargeText(part.mark);
    Object.values(part.encoding ?? {}).forEach((channel) => [channel.axis, channel.legend].forEach(enlargeText));
  }
  chart.padding = { top: 12, bottom: 8, left: PADDING, right: PADDING };
  chart.config.axis.labelFontSize = chart.config.legend.labelFontSize = SMALLEST_TEXT;
  return chart;
}

// Puts panels one under another, and lists those whose width is now free.
function stack(part, hasOwnLayout) {
  if (part.hconcat && hasOwnLayout) return [];
  if (part.hconcat || part.concat) {
    part.vconcat = part.hconcat ?? part.concat;
    for (const key of ["hconcat", "concat", "columns", "spacing", "align"]) delete part[key];
    // Each panel now needs the names that it took from its neighbour.
    for (const y of channelsOf(part, "y").filter(isDiscrete)) {
      if (y.axis === null || y.axis?.labels === false) y.axis = { title: null, ticks: false, domain: false };
    }
  }
  if (part.facet && !part.facet.row) Object.assign(part, { facet: part.facet.column ?? part.facet, columns: 1 });
  const children = part.vconcat ?? (part.spec && [part.spec]);
  return children ? children.flatMap((child) => stack(child, hasOwnLayout)) : [part];
}

function labelsOf(channels, panel, chart) {
  const listed = channels.find((channel) => Array.isArray(channel.scale?.domain));
  if (listed) return listed.scale.domain.map(String);
  const own = partsOf(panel).flatMap((part) => part.data?.name ?? []);
  const rows = (own.length ? own : Object.keys(chart.datasets ?? {}))
    .map((name) => chart.datasets[name])
    .flatMap((rows) => (typeof rows === "string" ? JSON.parse(rows || "[]") : rows));
  return [...new Set(rows.flatMap((row) => row?.[channels[0].field] ?? []).map(String))];
}

function setGuide(channels, guide, settings) {
  const stated = channels.filter((channel) => channel[guide]);
  for (const channel of stated.length ? stated : channels.filter((channel) => channel[guide] !== null)) {
    channel[guide] = { ...channel[guide], ...settings };
  }
}

const sizeOf = (panel, side) => partsOf(panel).find((part) => part[side])?.[side];

function setSize(panel, side, size) {
  for (const part of partsOf(panel)) delete part[side];
  panel[side] = size;
}

// Wraps the names down the side, makes their rows high enough, and gives the width that they take.
function fitRows(panel, chart) {
  const ys = channelsOf(panel, "y").filter((y) => y.axis !== null);
  if (!ys.length) return 0;
  if (!ys.some(isDiscrete) || ys.some((y) => y.axis?.labelExpr)) return 44;
  const cut = Math.min(...ys.map((y) => y.axis?.labelLimit || Infinity));
  if (cut < Infinity) return cut + 4;
  const names = labelsOf(ys, panel, chart);
  const limit = names.length > 20 && widest(names) < 165 ? 165 : 135;
  const wrapped = names.map((name) => wrap(name, limit));
  const step = Math.max(...wrapped.map((lines, n) => (LINE * (lines.length + (wrapped[n + 1] ?? lines).length)) / 2));
  if (step > LINE) {
    const height = sizeOf(panel, "height") ?? { step: 20 };
    setSize(panel, "height", height.step ? { ...height, step: Math.max(height.step, step + 4) } : Math.max(height, (step + 4) * names.length));
    setGuide(ys, "axis", {
      labelExpr: `wrap(datum.label, ${limit})`,
      labelOffset: { expr: `${-LINE / 2} * (length(wrap(datum.value, ${limit})) - 1)` },
    });
  }
  // The picked country's name is bold.
  return 1.08 * widest(wrapped.flat()) + 4;
}

function fitWidth(panel, chart, free) {
  const xs = channelsOf(panel, "x");
  if (!xs.length || xs.some((x) => x.scale === null) || partsOf(panel).some((part) => part.projection)) return;
  const wanted = sizeOf(panel, "width");
  let width = Math.min(free, typeof wanted === "number" ? 1.6 * wanted : free);
  for (const holder of xs.flatMap((x) => [x, x.axis ?? {}])) {
    if (isText(holder.title)) holder.title = wrap(holder.title, free, 11);
  }
  if (!xs.some(isDiscrete)) {
    setSize(panel, "width", width);
    const tickCount = Math.min(Math.round(width / 55), ...xs.map((x) => Number(x.axis?.tickCount) || Infinity));
    setGuide(xs, "axis", { tickCount, labelOverlap: "greedy", labelSeparation: 4 });
    return;
  }
  const names = labelsOf(xs, panel, chart);
  const blocks = Math.ceil(names.length / Math.floor(free / LINE));
  const perBlock = Math.ceil(names.length / blocks);
  width = Math.max(width, perBlock * LINE);
  setSize(panel, "width", width);
  if (!xs.some((x) => x.axis?.labelExpr)) setGuide(xs, "axis", columnLabels(names, width / perBlock, xs.some((x) => x.axis?.orient === "top")));
  if (blocks > 1) splitColumns(panel, names, perBlock, width / perBlock, panel === chart);
}

function columnLabels(names, step, isOnTop) {
  const level = names.map((name) => wrap(name, step - 4));
  if (level.every((lines) => lines.length <= (isOnTop ? 1 : 4) && widest(lines) <= step - 3)) {
    return { labelAngle: 0, labelAlign: "center", labelBaseline: isOnTop ? "bottom" : "top", labelExpr: `wrap(datum.label, ${step - 4})` };
  }
  const upright = { labelAngle: -90, labelAlign: isOnTop ? "left" : "right", labelBaseline: "middle", labelLimit: 0 };
  const length = Math.max(110, (1.3 * widest(names)) / Math.floor(step / LINE));
  if (names.some((name) => LINE * wrap(name, length).length > step)) return upright;
  const labelOffset = { expr: `${-LINE / 2} * (length(wrap(datum.value, ${length})) - 1)` };
  return { ...upright, labelExpr: `wrap(datum.label, ${length})`, labelOffset };
}

// Cuts a grid into blocks of columns, one under another, each with the rows' names.
function splitColumns(panel, names, perBlock, step, isWhole) {
  const kept = ["title", "data", ...(isWhole ? ["$schema", "config", "datasets", "background", "padding"] : [])];
  const own = Object.fromEntries(Object.entries(panel).filter(([key]) => !kept.includes(key)));
  for (const key of Object.keys(own)) delete panel[key];
  panel.vconcat = [];
  for (let start = 0; start < names.length; start += perBlock) {
    const [block, domain] = [structuredClone(own), names.slice(start, start + perBlock)];
    const { field } = channelsOf(block, "x")[0];
    for (const x of channelsOf(block, "x")) x.scale = { ...x.scale, domain };
    const inBlock = { filter: { or: [{ field, oneOf: domain }, `!isValid(datum[${JSON.stringify(field)}])`] } };
    for (const part of partsOf(block).filter((part) => part.mark)) part.transform = [...(part.transform ?? []), inBlock];
    panel.vconcat.push({ ...block, width: step * domain.length });
  }
}

function fitLegends(panel, chart, free) {
  for (const name of LEGEND_CHANNELS) {
    const channels = channelsOf(panel, name).filter((channel) => channel.legend !== null && channel.scale !== null);
    if (!channels.length) continue;
    const { title = channels[0].title, orient } = channels.find((channel) => channel.legend)?.legend ?? {};
    const settings = { orient: orient === "bottom" ? orient : "top", direction: "horizontal" };
    if (isText(title)) settings.title = wrap(title, free, 11);
    if (channels.some(isDiscrete)) {
      const labels = labelsOf(channels, panel, chart);
      settings.columns = Math.max(1, Math.min(labels.length, Math.floor(free / (widest(labels) + 26))));
      if (widest(labels) > free - 20) settings.labelExpr = `wrap(datum.label, ${free - 20})`;
    } else {
      settings.gradientLength = Math.min(free - 16, 220);
    }
    setGuide(channels, "legend", settings);
  }
}

function fitTitle(part, width, canMove) {
  if (!part.title) return;
  const title = isText(part.title) ? { text: part.title, fontSize: 12 } : part.title;
  // The page's own heading stands in for the title of the whole figure.
  const text = part.config ? "." : wrap(title.text, width / 1.1, title.fontSize ?? 15);
  part.title = { ...title, text, ...(canMove && { anchor: "start", frame: "bounds" }) };
  if (title.subtitle) part.title.subtitle = wrap(title.subtitle, width, 11);
  enlargeText(part.title);
}

function enlargeText(settings) {
  for (const key of Object.keys(settings ?? {})) {
    if (/fontSize$/i.test(key) && settings[key] < SMALLEST_TEXT) settings[key] = SMALLEST_TEXT;
  }
}
