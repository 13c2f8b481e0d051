// The widths of a figure's texts, and their breaking into lines.

const SMALLEST_TEXT = 10;
const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, size = SMALLEST_TEXT) {
  ruler.font = `${size}px Helvetica, Arial, "Liberation Sans", sans-serif`;
  return ruler.measureText(text).width;
}

function wrap(text, width, size = SMALLEST_TEXT) {
  if (Array.isArray(text)) return text.flatMap((line) => wrap(line, width, size));
  const lines = [""];
  for (const word of String(text ?? "").split(" ")) {
    const longer = `${lines.at(-1)} ${word}`.trim();
    if (lines.at(-1) && textWidth(longer, size) > width) lines.push(word);
    else lines[lines.length - 1] = longer;
  }
  return lines;
}

const widest = (texts) => Math.max(0, ...texts.map((text) => textWidth(text)));
