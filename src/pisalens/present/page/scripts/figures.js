// Keeps each figure drawn for the picked country and for the room that it has.

const MARKS = '[role="graphics-symbol"]:not(g)';
const isWideScreen = matchMedia("(min-width: 62rem)");
const figures = all("figure[data-name]");
let drawings = 0;

async function toSvg(chart) {
  const options = { mode: "vega-lite", renderer: "none", actions: false, tooltip: false, defaultStyle: false, logLevel: 0, expressionFunctions: { wrap } };
  const { view, finalize } = await vegaEmbed(document.createElement("div"), chart, options);
  const text = (await view.toSVG()).replace(/( id="|="url\(#)/g, `$1drawing${++drawings}_`);
  finalize();
  return new DOMParser().parseFromString(text, "text/html").querySelector("svg");
}

// Gives the figure at its full width, or within `room`. It is null if it has nothing to show.
async function drawFigure(figure, code, room) {
  const { wide, narrow, subjects } = (await loadCharts())[figure.dataset.name];
  const own = () => forCountry((room && narrow) || wide, subjects, code);
  if (!own()) return null;
  if (!room) return toSvg(own());
  let [svg, squeeze] = [null, 0];
  for (let tries = 0; tries < 3; tries++) {
    const narrower = await toSvg(fit(own(), room, Boolean(narrow), squeeze));
    if (svg && narrower.width.baseVal.value >= svg.width.baseVal.value) break;
    svg = narrower;
    if (svg.width.baseVal.value <= room) break;
    squeeze += svg.width.baseVal.value - room + 1;
  }
  return svg;
}

// The room to fit the figure into, or 0 where its full width will do.
function roomFor(figure) {
  const room = figure.clientWidth;
  return isWideScreen.matches || room >= Number(figure.dataset.width) ? 0 : room;
}

const wantedState = (figure) => `${"varies" in figure.dataset ? picked.code : document.body.dataset.start}|${roomFor(figure)}`;
const shownStates = new Map(figures.map((figure) => [figure, `${document.body.dataset.start}|0`]));

// Draws the figures that are out of date, those nearest to the screen first.
let isDrawing = false, isPrinting = false;
async function redraw() {
  if (isDrawing && !isPrinting) return;
  isDrawing = true;
  const distance = (figure) => Math.abs(figure.getBoundingClientRect().top + figure.offsetHeight / 2 - innerHeight / 2);
  const stale = () => figures.filter((figure) => shownStates.get(figure) !== wantedState(figure));
  try {
    for (let waiting; (waiting = stale()).length; ) {
      for (const figure of waiting) figure.ariaBusy = "true";
      const figure = waiting.reduce((a, b) => (distance(b) < distance(a) ? b : a));
      const state = wantedState(figure);
      const svg = await drawFigure(figure, picked.code, roomFor(figure)).catch(reportError);
      // A figure that cannot be drawn again stays, unless it would be another country's.
      const stays = svg === undefined && shownStates.get(figure).startsWith(`${picked.code}|`);
      if (!stays) keepingPlace(() => figure.querySelector(".plot").replaceChildren(...(svg ? [svg] : [])));
      shownStates.set(figure, state);
      figure.ariaBusy = null;
      highlight(figure);
      // Printing waits for promises, but not for timers.
      if (!isPrinting) await new Promise((resume) => setTimeout(resume));
    }
  } finally {
    for (const figure of figures) figure.ariaBusy = null;
    isDrawing = false;
  }
}

addEventListener("resize", () => isPrinting || redraw());
addEventListener("beforeprint", () => ((isPrinting = true), redraw()));
addEventListener("afterprint", () => (isPrinting = false));
