// The picked country lives in the address, as `#country=JPN&at=figure-levels`.

const picker = document.getElementById("country");
const picked = { code: document.body.dataset.start, name: "" };
let answeredFor = picked.code;

const inAddress = () => new URLSearchParams(location.hash.slice(1));

async function followAddress() {
  if (picker) {
    picker.value = inAddress().get("country") ?? document.body.dataset.start;
    if (picker.selectedIndex < 0) picker.value = document.body.dataset.start;
    Object.assign(picked, { code: picker.value, name: picker.selectedOptions[0].textContent });
    for (const place of all(".picked-name")) place.textContent = picked.name;
  }
  highlightRows();
  figures.forEach(highlight);
  await Promise.all([showAnswers(), redraw()]);
}

async function showAnswers() {
  if (answeredFor === picked.code) return;
  const { texts, lists } = await loadAnswers();
  const own = new Map(Object.entries(lists)).get(picked.code);
  // The texts were escaped when the page was made.
  keepingPlace(() => {
    for (const list of all("[data-answers]")) list.innerHTML = own[list.dataset.answers].map((n) => `<li>${texts[n]}</li>`).join("");
  });
  answeredFor = picked.code;
}

function goTo(id) {
  const target = id && document.getElementById(id);
  if (!target) return;
  target.scrollIntoView();
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

picker?.addEventListener("change", () => {
  history.pushState(null, "", `#${new URLSearchParams({ country: picker.value })}`);
  followAddress();
});
addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]:not(.term)');
  if (!picker || !link) return;
  event.preventDefault();
  const at = link.getAttribute("href").slice(1);
  history.pushState(null, "", `#${new URLSearchParams({ country: picked.code, at })}`);
  goTo(at);
});
addEventListener("hashchange", followAddress);
addEventListener("pageshow", async (event) => {
  if (!event.persisted) goTo(inAddress().get("at"));
  await followAddress();
  document.body.dataset.ready = "";
});
