"""What a reader can do with the page, in a real browser."""

import csv
import io
import re
import struct
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from browsing import LABEL_FAULTS, open_page, settle, unpacked
from helpers import simulated
from invented_study import AWKWARD, LONG, NAMES, ROWS, invented
from pypdf import PdfReader

import pisalens
from pisalens.present.plotting import to_svg

PHONE = {"width": 390, "height": 700}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return pisalens.save(invented(), tmp_path_factory.mktemp("page"), focus="AAA")


@pytest.fixture
def opened(page, saved):
    open_page(page, saved)
    return page


def pick(page, code):
    page.select_option("#country", code)
    settle(page)


def labels(page, figure, which="text"):
    return page.locator(f"#figure-{figure} svg {which}").all_text_contents()


def svg_texts(svg):
    return [*ElementTree.fromstring(svg).itertext()]


def downloaded(page, button):
    with page.expect_download() as download:
        page.click(button)
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_answers_come_first_and_checks_after_the_methods(opened):
    order = opened.locator("section, figure").evaluate_all("all => all.map(each => each.id)")
    assert " ".join(order) == (
        "findings section-1 figure-means figure-parts methods checks figure-check notes glossary"
    )
    assert opened.locator("#findings li").all_inner_texts() == [
        "Türland scores 510.5, give or take a standard error. Figure 1"
    ]
    answer, plot = (
        opened.locator(f"#figure-means .{x}").bounding_box() for x in ("answers", "plot")
    )
    assert answer["x"] > plot["x"] + plot["width"] and abs(answer["y"] - plot["y"]) < 40
    assert opened.inner_text("#notes li") == "Emptyland is left out, since ESCS is <missing> there."
    assert opened.inner_text("#notes code") == "ESCS"
    assert opened.locator("dt").all_inner_texts() == ["Standard error"]


def test_the_picker_moves_the_findings_the_figures_and_the_highlight(opened):
    assert labels(opened, "means", '[font-weight="bold"].picked') == ["Türland"]
    assert {"Türland", "Desk", "second"} <= set(labels(opened, "parts", ":is(text, tspan)"))
    pick(opened, "BBB")
    assert "Beland scores 1490.0" in opened.inner_text("#findings")
    assert "Beland scores 1490.0" in opened.inner_text("#figure-means .answers")
    assert labels(opened, "means", '.role-axis-label [font-weight="bold"]') == ["Beland"]
    point = opened.locator('#figure-means path[aria-label^="Beland"]')
    band, box = opened.locator("#figure-means .band").bounding_box(), point.bounding_box()
    assert band["y"] < box["y"] + box["height"] / 2 < band["y"] + band["height"]
    assert point.evaluate("mark => getComputedStyle(mark).fill") == "rgb(0, 114, 178)"
    assert opened.locator("#figure-check .ring").count() == 2
    assert opened.get_attribute("#figure-check .picked", "aria-label").startswith("Beland")
    assert opened.locator("#table-1 tr.picked").get_attribute("data-country") == "BBB"
    shown = svg_texts(opened.inner_html("#figure-parts .plot"))
    assert shown.index("Pets") < shown.index("Books")
    assert not {"Türland", "Desk", "second"} & set(shown)
    assert shown == svg_texts(to_svg(pisalens.plot(invented(), "parts", focus="BBB")))


def test_a_pick_keeps_the_readers_place(opened):
    opened.evaluate("document.getElementById('methods').scrollIntoView()")
    before = opened.locator("#methods").bounding_box()["y"]
    pick(opened, "EEE")
    assert opened.locator("#methods").bounding_box()["y"] == pytest.approx(before, abs=3)


def test_a_figure_says_why_it_lacks_the_choice(opened):
    pick(opened, "EEE")
    for figure in ("means", "parts"):
        reason = opened.inner_text(f"#figure-{figure} .absence")
        assert reason.startswith("Emptyland is not in this figure") and "<missing>" in reason
    assert not labels(opened, "parts")
    pick(opened, "")
    assert "The countries differ." in opened.inner_text("#findings")
    assert "Choose one" in opened.inner_text("#figure-parts .absence")
    assert not opened.locator(".picked, .band, .ring, #figure-means .absence li").count()


def test_back_forward_reload_and_a_link_agree_with_the_picker(opened, saved):
    def agrees(code):
        settle(opened)
        assert opened.input_value("#country") == code
        assert opened.inner_text("#findings li").startswith(NAMES[code])
        assert labels(opened, "means", ".role-axis-label .picked") == [NAMES[code]]

    pick(opened, "BBB")
    opened.click("#findings a.see")
    assert opened.url.endswith("#country=BBB&at=figure-means")
    pick(opened, "CCC")
    for move, code in [("back", "BBB"), ("back", "BBB"), ("back", "AAA"), ("forward", "BBB")]:
        getattr(opened, f"go_{move}")()
        opened.wait_for_function("code => picker.value === code", arg=code)
        agrees(code)
    opened.reload()
    agrees("BBB")
    opened.goto("about:blank")
    opened.goto(saved.as_uri() + "#country=CCC")
    agrees("CCC")


def test_users_text_stays_text_when_a_figure_is_drawn_again(opened):
    pick(opened, "DDD")
    assert opened.inner_text("#findings li").startswith(AWKWARD)
    assert labels(opened, "parts", ":is(text, tspan)").count(AWKWARD) == 2
    opened.set_viewport_size(PHONE)
    opened.wait_for_function("document.querySelector('#figure-parts svg').clientWidth < 390")
    assert not opened.locator("b:not(figcaption b, summary b)").count()


def test_a_figure_is_saved_for_the_picked_country_with_its_title_and_source(opened):
    pick(opened, "BBB")
    name, svg = downloaded(opened, "#figure-parts [data-save=svg]")
    assert name == "parts-BBB.svg"
    assert {"The parts", "Beland", "Simulated data", "Pets"} <= set(svg_texts(svg))
    name, png = downloaded(opened, "#figure-parts [data-save=png]")
    assert name == "parts-BBB.png" and png.startswith(b"\x89PNG")
    width = float(ElementTree.fromstring(svg).get("width"))
    assert struct.unpack(">I", png[16:20])[0] == int(3 * width) and len(png) > 5000


def test_a_table_is_saved_and_copied_as_numbers(opened):
    expected = [
        ["Country", "Code", "Mean", "Mean, standard error"],
        ["Türland", "AAA", "510.5", "2.5"],
        ["Beland", "BBB", "1490.0", "2.5"],
        ["'=1+1", "CCC", "-7.5", "2.5"],
        [AWKWARD, "DDD", "470.0", "2.5"],
    ]
    expected = [
        expected[0] + ["Range, from", "Range, to"],
        *([*r, "-1", "2000"] for r in expected[1:]),
    ]

    def rows(text, delimiter):
        return [*csv.reader(io.StringIO(text), delimiter=delimiter)]

    name, content = downloaded(opened, "#table-1 [data-save=csv]")
    assert name == "table-1.csv" and content.startswith(b"\xef\xbb\xbf")
    assert rows(content.decode("utf-8-sig"), ",") == expected
    opened.click("#table-1 [data-save=copy]")
    assert rows(opened.evaluate("navigator.clipboard.readText()"), "\t") == expected
    opened.locator("#table-1 tbody").evaluate("body => getSelection().selectAllChildren(body)")
    opened.keyboard.press("ControlOrMeta+c")
    assert rows(opened.evaluate("navigator.clipboard.readText()"), "\t") == expected[1:]


def test_headings_sort_by_number(opened):
    for descending in (False, True):
        opened.locator("#table-1").get_by_role("button", name="Mean").click()
        cells = opened.locator("#table-1 td:nth-child(2)").all_inner_texts()
        means = [float(cell.split()[0]) for cell in cells]
        assert means == sorted(means, reverse=descending)


def test_tips_answer_a_mouse_a_finger_and_a_key_and_vanish_on_scroll(opened):
    tooltip, term = opened.locator("#tooltip"), opened.locator("#findings .term")
    for reach in (term.hover, term.focus, term.tap):
        reach()
        tooltip.wait_for()
        assert "another sample" in tooltip.inner_text()
        opened.keyboard.press("Escape")
        term.blur()
        assert tooltip.is_hidden()
    point = opened.locator('#figure-means path[aria-label^="Türland"]')
    point.scroll_into_view_if_needed()
    opened.evaluate("new Promise(requestAnimationFrame)")
    box = point.bounding_box()
    opened.touchscreen.tap(box["x"] + box["width"] + 12, box["y"] + box["height"] / 2)
    assert tooltip.inner_text() == "Türland [AAA]: 510.5"
    assert point.bounding_box() == box
    opened.evaluate("scrollBy(0, 300)")
    tooltip.wait_for(state="hidden")


def test_the_keyboards_focus_never_hides_under_the_picker(opened):
    opened.locator("#checks summary").focus()
    bar = opened.locator(".picker").bounding_box()
    for _ in range(14):
        opened.keyboard.press("Shift+Tab")
        assert opened.locator(":focus").bounding_box()["y"] >= bar["height"]


def test_a_phone_shows_whole_labels_and_keeps_a_tables_headings_in_view(page, saved):
    page.set_viewport_size(PHONE)
    open_page(page, saved)
    assert page.evaluate(LABEL_FAULTS) == []
    assert LONG in " ".join(labels(page, "parts", "tspan"))
    page.click("#table-2 summary")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    box = page.locator("#table-2 .scroll")
    assert box.evaluate("box => (box.scrollTo(200, 900), box.scrollLeft * box.scrollTop)")
    frame = box.bounding_box()
    assert page.locator("#table-2 th").last.bounding_box()["y"] == pytest.approx(frame["y"], abs=1)
    country = page.locator("#table-2 td").first.bounding_box()
    assert country["x"] == pytest.approx(frame["x"], abs=1)


def test_print_repeats_headings_and_leaves_the_tables_as_they_were(opened):
    pick(opened, "BBB")
    sheets = [sheet.extract_text() for sheet in PdfReader(io.BytesIO(opened.pdf())).pages]
    with_rows = [text for text in sheets if re.search(r"row\d", text)]
    assert len(with_rows) > 2 and f"row{ROWS - 1}" in with_rows[-1]
    assert all("Country" in text and "Heading7" in text for text in with_rows)
    assert "Findings for: Beland" in sheets[0] and "another sample" in sheets[-1]
    assert opened.locator("details[open]").evaluate_all("all => all.map(x => x.id)") == ["table-1"]


def test_the_page_can_be_read_without_scripts(browser, saved):
    page = browser.new_page(java_script_enabled=False, viewport=PHONE, offline=True)
    page.goto(saved.as_uri())
    assert "Türland scores" in page.inner_text("#findings")
    assert page.locator("#figure-means svg").bounding_box()["width"] > 560
    assert page.locator("#country").is_hidden()
    page.close()


def test_a_page_about_one_country_has_no_picker_and_no_other_countrys_version(tmp_path):
    alone = pisalens.save(invented(names={"BBB": "Beland"}), tmp_path / "alone")
    note = pisalens.save(invented("NOTE"), tmp_path / "note", focus="BBB")
    for path in (alone, note):
        text, charts = unpacked(path)
        assert "<select" not in text and "Beland scores" in text and ">Pets<" in text
        assert "Desk" not in charts
    assert "<h1>A note</h1>" in unpacked(note)[0]


def test_the_workbook_shows_names_while_its_cells_keep_their_codes(saved):
    sheet = openpyxl.load_workbook(saved.with_name("tables.xlsx"))["means"]
    assert [cell.value for cell in sheet[1]] == ["country", "estimate"]
    assert (sheet["A2"].value, sheet["A2"].number_format) == ("AAA", '@"  Türland"')
    assert "AAA,Türland" in saved.with_name("countries.csv").read_text(encoding="utf-8")


def test_a_page_of_80_countries_is_small_and_holds_no_students(tmp_path):
    simulation = simulated(80, 240)
    report = pisalens.report(
        simulation.dataset(),
        variables="ST013Q01TA,ST005Q01TA,ST011Q01TA",
        models="lr",
        folds=2,
        resamples=2,
        jobs=1,
    )
    assert not report.left_out
    path = pisalens.save(report, tmp_path)
    assert path.stat().st_size < 10e6
    text = " ".join(unpacked(path))
    numbers = np.array(re.findall(r"\b\d{3}\.\d{2,}", text), float)
    assert len(numbers) > 1000 and "CNTSTUID" not in text
    # Some estimates equal a student's score by chance, and as often a score that nobody has.
    scores = simulation.students["PV1MATH"].to_numpy().astype(float)
    found, by_chance = (np.isin((scores + d).round(2), numbers.round(2)).mean() for d in (0, 0.13))
    assert found < by_chance + 0.01 < 0.7
