// What the page holds packed: each country's findings, the charts, and Vega to draw them.

async function unpack(id) {
  const bytes = Uint8Array.from(atob(document.getElementById(id).textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

const loadAnswers = once(async () => JSON.parse(await unpack("packed-answers")));
const loadCharts = once(async () => {
  const [charts, vega] = await Promise.all([unpack("packed-charts"), unpack("packed-vega")]);
  new Function(vega)();
  return JSON.parse(charts);
});
