// What the other scripts share. The page holds them all as one, in the order of report.html.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function once(make) {
  let made;
  return () => (made ??= make());
}

// Changes the page, while whatever is being read stays where it is on the screen.
function keepingPlace(change) {
  const anchor = all("h2, figure, details, #methods p").find((each) => each.getBoundingClientRect().bottom > innerHeight / 4);
  const before = anchor?.getBoundingClientRect().top;
  change();
  const moved = anchor ? anchor.getBoundingClientRect().top - before : 0;
  if (scrollY > 0 && moved) scrollBy(0, moved);
}
