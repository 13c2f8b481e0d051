// One tooltip, which reads a figure's marks and explains terms, by mouse, touch and keyboard.

const FINGER = 24;
const tooltip = document.getElementById("tooltip");
const hideTip = () => (tooltip.hidden = true);

function showTip(text, left, top, bottom) {
  tooltip.hidden = !text;
  if (!text) return;
  tooltip.textContent = text;
  tooltip.style.left = "0";
  const { clientWidth, clientHeight } = document.documentElement;
  tooltip.style.left = `${Math.max(4, Math.min(left, clientWidth - tooltip.offsetWidth - 4))}px`;
  tooltip.style.top = `${bottom + tooltip.offsetHeight < clientHeight ? bottom : top - tooltip.offsetHeight}px`;
}

function explain(term) {
  const box = term.getBoundingClientRect();
  showTip(document.getElementById(term.getAttribute("aria-describedby")).textContent, box.left, box.top - 6, box.bottom + 6);
}

// A finger seldom hits a small point.
function nearestMark(svg, x, y) {
  let [nearest, least] = [null, FINGER];
  for (const mark of all(MARKS, svg)) {
    if (/^(line|area)/.test(mark.getAttribute("aria-roledescription"))) continue;
    const box = mark.getBoundingClientRect();
    const distance = Math.hypot(Math.max(box.left - x, 0, x - box.right), Math.max(box.top - y, 0, y - box.bottom));
    if (distance <= least) [nearest, least] = [mark, distance];
  }
  return nearest;
}

function point(event) {
  const { target, clientX: x, clientY: y } = event;
  const [term, svg] = [target.closest(".term"), target.closest(".plot svg")];
  if (term) {
    if (event.type === "click") event.preventDefault();
    return explain(term);
  }
  const mark = svg && (target.matches(MARKS) ? target : event.type === "click" && nearestMark(svg, x, y));
  showTip(mark && mark.getAttribute("aria-label"), x + 12, y - 16, y + 16);
}

document.body.addEventListener("pointermove", (event) => event.pointerType === "mouse" && point(event));
document.body.addEventListener("click", point);
// Focus may scroll the page first, which would hide the tip.
addEventListener("focusin", ({ target }) => target.matches(".term") && setTimeout(() => target.matches(":focus") && explain(target), 60));
addEventListener("focusout", hideTip);
addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
addEventListener("scroll", hideTip, { capture: true, passive: true });
