// One country's version of a chart. figures/picked.py writes the versions, and does the same.

const VERSIONS = /\ufdd0([^\ufdd1]*)\ufdd1/g;
const CHILDREN = ["layer", "concat", "hconcat", "vconcat"];

function mapText(piece, change) {
  if (typeof piece === "string") return change(piece);
  if (Array.isArray(piece)) return piece.map((each) => mapText(each, change));
  if (piece === null || typeof piece !== "object") return piece;
  return Object.fromEntries(Object.entries(piece).map(([key, value]) => [key, mapText(value, change)]));
}

// Gives null where the chart has nothing for the country.
function forCountry(chart, subjects, picked) {
  let code = picked;
  if (subjects.length && !subjects.includes(code)) code = subjects.length === 1 && !picked ? subjects[0] : "";
  const own = mapText(chart, (text) => text.replace(VERSIONS, (_, json) => new Map(Object.entries(JSON.parse(json))).get(code) ?? ""));

  // Drops the parts that are about other countries. Null means that the part is about none.
  function hasRows(part) {
    const name = part.data?.name;
    const varies = chart.datasets?.[name]?.[0] === "\ufdd0";
    if (varies && !own.datasets[name]) return false;
    for (const key of CHILDREN.filter((key) => part[key])) {
      const verdicts = part[key].map(hasRows);
      part[key] = part[key].filter((_, n) => verdicts[n] !== false);
      if (varies || verdicts.includes(true)) return true;
      if (verdicts.includes(false)) return key !== "layer" && part[key].length > 0;
    }
    return varies || null;
  }
  return hasRows(own) === false ? null : own;
}
