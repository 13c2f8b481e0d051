"""A saved page's size, and how long Chromium takes to open it and to follow the picker.

    python benchmarks/page_speed.py RESULTS/report.html

Each time is the median of three fresh tabs. The page is open once it has been painted with the
figure in view fitted to the screen. The other figures are then fitted one by one.
"""

import shutil
import sys
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

SCREENS = {"desktop": {"width": 1280, "height": 850}, "phone": {"width": 390, "height": 800}}
TIMES = """async () => {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const until = async (holds) => {
    do await painted(); while (!holds());
    return performance.now();
  };
  const isFirstDrawn = () => !figures[0]?.ariaBusy && answeredFor === picked.code;
  const areAllDrawn = () => !document.querySelector("[aria-busy]");
  const times = [await until(isFirstDrawn), await until(areAllDrawn)];
  if (picker) {
    const start = performance.now();
    picker.selectedIndex = picker.selectedIndex === 1 ? 2 : 1;
    picker.dispatchEvent(new Event("change"));
    times.push((await until(isFirstDrawn)) - start, (await until(areAllDrawn)) - start);
  }
  return times;
}"""
STEPS = ("open", "every figure fitted", "a pick shown", "every figure redrawn")


def main(path):
    print(f"{path}: {path.stat().st_size / 1e6:.1f} MB")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for screen, size in SCREENS.items():
            runs = []
            for _ in range(3):
                page = browser.new_page(viewport=size, offline=True)
                page.goto(path.as_uri())
                runs.append(page.evaluate(TIMES))
                page.close()
            medians = map(median, zip(*runs, strict=True))
            steps = (f"{step} {ms / 1000:.2f} s" for step, ms in zip(STEPS, medians, strict=False))
            print(f"{screen}: {', '.join(steps)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
