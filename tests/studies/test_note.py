"""The country note: its numbers are the single commands', and its sentences are its tables'."""

import json
import re
import zipfile
from html.parser import HTMLParser

import docx
import polars as pl
import pytest
from docx.table import Table
from helpers import MATH, simulated, unexplained

import pisalens
from pisalens.data.cycles import cycles as every_cycle
from pisalens.data.simulation import draw
from pisalens.data.simulation.population import invent_countries
from pisalens.errors import InputError
from pisalens.present.page.tables import page_tables
from pisalens.present.views import views_of

QUICK = {"variables": "ST013Q01TA,ST059Q03TA,ST005Q01TA", "models": "lr", "folds": 3, "jobs": 1}
NUMBER = re.compile(r"(?<![\w.])\d+(?:[.,]\d+)*")
GIRL, ABROAD = pl.col("ST004D01T") == 1, pl.col("IMMIG") > 1
NO_RESULTS = ("Methods", "Checks on the methods", "Notes", "Glossary")
ODD = "X&<I>"
OPENING, LIMITS = "Main findings", "What these data cannot show"


def cycle(year, add=0, countries=4, immigrants=0.2, students=900, **truth):
    """A simulated cycle's students and schools, with some points added to the scores in maths."""
    drawn = simulated(countries, students, seed=year, **truth)
    is_immigrant = pl.int_range(pl.len()) % 1000 * 37 % 1000 < 1000 * immigrants
    code = pl.lit({2015: "06MS", 2018: "07MS"}[year])
    rows = drawn.students.with_columns(CYC=code, IMMIG=1.0 + is_immigrant)
    return [rows.with_columns(pl.col(MATH) + add), drawn.schools.with_columns(CYC=code)]


def simulated_cycle(key):
    layout = every_cycle()[key]
    return draw(invent_countries(1, 1, layout), 400, layout.year, cycle=layout).dataset()


def note_of(*cycles, **options):
    return pisalens.report(*cycles, **{"focus": "XAA", "domain": "math", **QUICK, **options})


def said(note):
    parts = [(views_of(part), part) for part in note.parts]
    return " ".join(s for views, part in parts for s in views.every_finding(part, note.atlas))


def numbers(texts):
    return {number for text in texts for number in NUMBER.findall(text)}


def check_sections(note):
    """Without drawing: each number in a section's sentences is in a cell of that section."""
    for part in note.parts:
        tables = page_tables(part, note.atlas)
        cells = [cell for table in tables for row in table.rows for cell in row.cells]
        cells += [column.heading for table in tables for column in table.columns]
        sentences = views_of(part).every_finding(part, note.atlas)
        if cells:
            assert numbers(sentences) <= numbers(cells), sentences
        else:
            assert not sentences


class Page(HTMLParser):
    """The sentences and the cells under each heading."""

    def __init__(self, text):
        super().__init__()
        self.sentences, self.cells, self._heading, self._text = {}, {}, None, None
        self.feed(re.sub(r'<(svg|nav)\b.*?</\1>| <a class="see".*?</a>', "", text, flags=re.S))

    def handle_starttag(self, tag, attributes):
        if tag in ("h2", "li", "td", "th"):
            self._text = ""

    def handle_data(self, data):
        if self._text is not None:
            self._text += data

    def handle_endtag(self, tag):
        if tag == "h2":
            self._heading = self._text
        elif tag in ("li", "td", "th"):
            kind = self.sentences if tag == "li" else self.cells
            kind.setdefault(self._heading, []).append(self._text)


class Word:
    def __init__(self, path):
        self.sentences, self.cells, heading = {}, {}, None
        for block in docx.Document(path).iter_inner_content():
            if isinstance(block, Table):
                texts = (cell.text for row in block.rows for cell in row.cells)
                self.cells.setdefault(heading, []).extend(texts)
            elif block.style.name == "Heading 1":
                heading = block.text
            elif block.style.name in ("Normal", "List Bullet") and heading and block.text:
                text = re.sub(r" \((Figure \d+|[^()]+\?)\)$", "", block.text)
                if not block.runs[0].font.size:  # A table's note is in smaller type.
                    self.sentences.setdefault(heading, []).append(text)


def check_files(folder):
    page, word = Page((folder / "report.html").read_text("utf-8")), Word(folder / "report.docx")
    for read in (page, word):
        sections = {h: own for h, own in read.sentences.items() if h not in NO_RESULTS}
        opening, limits = sections.pop(OPENING), sections.pop(LIMITS)
        assert len(sections) >= 8 and len(opening) >= 8
        for heading, sentences in sections.items():
            assert numbers(sentences) <= numbers(read.cells[heading]), heading
        assert {*opening} <= {sentence for own in sections.values() for sentence in own}
        assert numbers(limits) <= numbers(cell for own in read.cells.values() for cell in own)
    for heading in page.sentences.keys() - NO_RESULTS:
        assert word.sentences[heading] == page.sentences[heading]
        cells = [cell.replace("\N{MINUS SIGN}", "-") for cell in word.cells.get(heading, [])]
        assert cells == page.cells.get(heading, [])
    return page


def trend_of(note, question, measure, domain="math"):
    rows = note.trends.filter(domain=domain, question=question, measure=measure)
    return rows.select("estimate", "se").to_numpy()


def same(ours, table):
    return ours == pytest.approx(table.select("estimate", "se").to_numpy(), nan_ok=True)


@pytest.fixture(scope="module")
def cycles():
    later = cycle(2018, 40 + 50 * GIRL - 60 * ABROAD)
    return cycle(2015), [frame.with_columns(pl.col("CNT").replace("XAD", ODD)) for frame in later]


@pytest.fixture(scope="module")
def note(cycles):
    return note_of(*cycles)


@pytest.fixture(scope="module")
def turkish(real):
    return [pisalens.load(real / f"pisa{year}-tur") for year in (2012, 2015, 2018)]


def test_the_note_on_turkiye(real, turkish, run, tmp_path):
    folders = [real / f"pisa{year}-tur" for year in (2018, 2012, 2015)]
    code, _, errors = run("report", *folders, "--models", "lr", "--jobs", 1, "--out", tmp_path)
    assert code == 0, errors
    page = check_files(tmp_path)
    opening = " ".join(page.sentences[OPENING])
    assert "scored 454 points on average in mathematics, below the OECD average" in opening
    assert "no rank" in opening
    assert "has risen by 33 points since 2015, and shows no clear change since 2012" in opening
    assert "students in private schools scored 34 points lower" in opening
    of_sectors = " ".join(page.sentences["Do private and public schools differ?"])
    assert "The gap among students whose background is known" in of_sectors
    assert "all students" not in of_sectors
    limits = " ".join(page.sentences[LIMITS])
    assert "measured for 2012, as too few" in limits and "each of 2012, 2015 and 2018" in limits
    assert {"SC01Q01", "SC013Q01TA"} <= {*page.cells["Checks on the methods"]}

    trends = pl.read_csv(tmp_path / "tables/trends.csv").filter(domain="math")
    # The OECD's own figures, from PISA 2022 Results, Volume I.
    published = {
        "mean": [447.9844, 420.454, 453.5078],
        "low performers": [41.9802, 51.3825, 36.6592],
        "top performers": [5.8697, 1.1277, 4.7658],
    }
    for measure, values in published.items():
        found = trends.filter(pl.col("since").is_null(), measure=measure)["estimate"]
        assert found.to_list() == pytest.approx(values, abs=1e-4)
    sectors = pisalens.sectors(*turkish)
    adjusted = pl.concat([sectors.segregation, sectors.segregation_changes], how="diagonal_relaxed")
    ours = trends.filter(question="sector", measure="gap after background")
    theirs = adjusted.filter(term="adjusted for student background")
    assert same(ours.select("estimate", "se").to_numpy(), theirs)


def test_the_note_on_korea(real, tmp_path):
    folders = real / "icils2013", real / "icils2023-world"
    quick = QUICK | {"variables": "S_HOMLIT,S_GENEFF,S_SEX"}
    note = pisalens.report(*folders, focus="KOR", out=tmp_path, **quick)
    page = check_files(tmp_path)
    opening = " ".join(page.sentences[OPENING])
    # The IEA publishes 540, an average of 476, a gap of 29, and a change of 4 with an error of 6.1.
    assert "scored 540 points" in opening and "Korea ranks 1st of the 35" in opening
    assert "64 points above the international average (476)." in opening
    assert "girls scored 29 points higher" in opening and "no clear change since 2013" in opening
    assert trend_of(note, "mean", "mean", "cil")[-1] == pytest.approx([4, 6.1], abs=0.5)
    assert "For 2023, the gap by school sector is unknown" in opening
    assert "the data of ICILS 2023 do not give it for Korea" in " ".join(page.sentences[LIMITS])
    assert "Korea is most like" in opening
    assert "whose background is unknown" in said(note)
    assert "In 2013, among students of similar background, students in private" in said(note)
    assert "measured by S_HISEI: Parents" in (tmp_path / "report.html").read_text("utf-8")
    assert "leaves this result out" not in opening


def test_a_country_outside_the_published_average_among_chosen_ones(real):
    folders = real / "icils2013", real / "icils2023-world"
    quick = QUICK | {"variables": "S_HOMLIT,S_SEX"}
    note = pisalens.report(*folders, focus="USA", countries="DEU,KOR", **quick)
    check_sections(note)
    # The IEA publishes 482, 502 and 540, whose mean is 508.
    assert "below the average of the chosen countries (508)" in said(note)
    assert "ranks 3rd of the 3 countries chosen for this note. The publisher leaves" in said(note)
    assert "in these data" not in said(note)


def test_what_an_extract_lacks_is_named_with_its_cycle(world, turkish):
    note = pisalens.report(world, turkish[2], domain="math", **QUICK)
    precision = [limit for limit in note.left_out if limit.startswith(("Precision", "Caution"))]
    assert len(precision) == 2 and all("the data of 2003 " in limit for limit in precision)
    assert "one plausible value" in " ".join(precision)
    assert "PISA 2003: the data lack `sex`. It comes from ST03Q01." in note.notes


def test_the_centre_of_a_scale_has_no_error(real):
    note = pisalens.report(real / "timss1995-jpn", real / "timss2015-jpn", models="lr", folds=3)
    check_sections(note)
    assert (
        "scored 593 points on average in mathematics, above the centre of the scale (500)."
        in said(note)
    )
    assert "margin of error" not in said(note) and "reached the Advanced benchmark." in said(note)
    with pytest.raises(InputError, match="different surveys or grades are not on one scale"):
        pisalens.report(real / "timss2015-jpn", real / "timss2019-tur")


def test_a_simulated_note_is_saved_and_repeated(cycles, note, run, tmp_path):
    files = []
    for year, frames in zip((2015, 2018), cycles, strict=True):
        for name, frame in zip(("students", "schools"), frames, strict=True):
            files.append(tmp_path / f"{name}-{year}.parquet")
            frame.write_parquet(files[-1])
    out = tmp_path / "out"
    pisalens.save(note, out)
    assert ODD in check_files(out).sentences["Which countries are most like it?"][0]
    document, first = docx.Document(out / "report.docx"), (out / "report.docx").read_bytes()
    assert "simulated data for invented countries" in document.paragraphs[2].text
    assert all(shape._inline.docPr.get("descr") for shape in document.inline_shapes)
    assert len(document.inline_shapes) == len([*(out / "figures").iterdir()])
    with zipfile.ZipFile(out / "report.docx") as archive:
        body = archive.read("word/document.xml").decode()
        assert 'w:instr="PAGE"' in archive.read("word/footer1.xml").decode()
    assert "`" not in body and body.count("<w:tblHeader/>") == len(document.tables)
    page = (out / "report.html").read_text("utf-8")
    assert "simulated data for invented countries" in page and '<select id="country"' not in page

    again = tmp_path / "again"
    code, _, errors = run("report", *files[::-1], "--settings", out, "--jobs", 1, "--out", again)
    assert code == 0, errors
    assert (again / "report.docx").read_bytes() == first
    records = [json.loads((each / "run.json").read_text("utf-8")) for each in (out, again)]
    assert records[0]["settings"] == records[1]["settings"]

    (again / "report.docx").write_bytes(b"The analyst's own edits")
    code, _, errors = run("report", "no-such-folder", "nor-this", "--out", again)
    assert code == 2 and "holds report.docx" in errors


def test_every_number_is_that_of_a_single_command(cycles, note):
    def trend(**options):
        return pisalens.trend(*cycles, countries="XAA", **options).table

    assert same(trend_of(note, "mean", "mean"), trend())
    ranking = pisalens.ranking(cycles[1]).table
    assert same(note.standing.filter(term="mean").select("estimate", "se").to_numpy(), ranking)
    assert note.standing.filter(country="XAA")["estimate"][0] == pytest.approx(
        trend()["estimate"][1]
    )
    low = trend(statistic="levels").filter(pl.col("term").str.ends_with("Below Level 2"))
    assert same(trend_of(note, "levels", "low performers"), low)
    assert same(
        trend_of(note, "percentiles", "p90 - p10"), trend(statistic="gap", between="p90,p10")
    )
    for question, by in {
        "sex": "sex",
        "background": "escs_quarter",
        "immigrant": "immigrant",
    }.items():
        assert same(trend_of(note, question, "gap"), trend(statistic="gap", by=by))
    known = trend(statistic="gap", by="sex", where="ESCS IS NOT NULL")
    assert same(trend_of(note, "sex", "gap where background is known"), known)
    fit = trend(statistic="regress", of="math ~ I(sex = 'Female') + ESCS")
    fit = fit.filter(pl.col("term").str.contains("Female"))
    assert same(trend_of(note, "sex", "gap after background"), fit)

    study = pisalens.predictors(cycles[1], **QUICK)
    ours = note.parts[-2].study
    assert same(
        ours.importance.select("estimate", "se").to_numpy(), study.importance.filter(country="XAA")
    )
    distances = study.distances.filter(country="XAA")
    assert note.most_alike["other"].to_list() == distances["other"].to_list()
    assert note.most_alike["distance"].to_list() == pytest.approx(distances["distance"].to_list())


def test_the_sentences_tell_what_was_planted(note):
    check_sections(note)
    text = said(note)
    assert re.search(r"mean score in mathematics has risen by \d+ points since 2015\.", text)
    assert re.search(r"girls scored \d+ points higher than boys\. The gap has moved", text)
    assert re.search(r"immigrant background scored \d+ points lower", text)
    assert "in favour of girls since" in text and "in favour of other students since" in text
    assert note.most_alike["other"][0] == ODD  # It is in the same planted group.


MEAN = pl.mean_horizontal(MATH)


@pytest.mark.parametrize(
    ("earlier", "later", "true", "false"),
    [
        (
            60,
            0,
            r"mathematics has fallen by",
            r"mathematics has risen|no clear change since 2015\. It",
        ),
        (0, 0, r"mathematics shows no clear change", r"mathematics has|The gap has"),
        (
            60 * GIRL,
            -60 * GIRL,
            r"lower than boys\. The gap has moved \d+ points in favour of boys",
            r"higher than boys",
        ),
        (
            -90 * GIRL,
            -40 * GIRL,
            r"lower than boys\. The gap has narrowed",
            r"boys\. The gap has (widened|moved)",
        ),
        (
            40 * GIRL,
            90 * GIRL,
            r"higher than boys\. The gap has widened",
            r"boys\. The gap has (narrowed|moved)",
        ),
        (
            0,
            (MEAN - 530) / 2,
            r"distance has widened.*The strongest have clearly fared better",
            r"distance has narrowed",
        ),
        (
            0,
            (530 - MEAN) / 2,
            r"distance has narrowed.*The weakest have clearly fared better",
            r"distance has widened",
        ),
    ],
)
def test_a_sentence_turns_with_the_data(earlier, later, true, false):
    note = note_of(cycle(2015, earlier, 1), cycle(2018, later, 1), focus=None)
    check_sections(note)
    assert re.search(true, said(note)) and not re.search(false, said(note))
    assert "so there is no rank" in said(note) and "most like" not in said(note)


def test_peers_and_the_ranks_that_chance_allows():
    note = note_of(cycle(2015, countries=1), cycle(2018, countries=3, mean=500, escs=0))
    check_sections(note)
    assert "could be anywhere from 1st to 3rd" in said(note)
    names = (note.atlas.name(code) for code in ("XAB", "XAC"))
    assert "cannot be told from that of {} and {}.".format(*sorted(names)) in said(note)


def test_a_small_cell_gives_the_reason_and_no_number():
    few = {"countries": 1, "immigrants": 0.01, "private_share": 0.001}
    note = note_of(cycle(2015, countries=1), cycle(2018, **few))
    check_sections(note)
    for question, subject in (("immigrant", "immigrant background"), ("sector", "school sector")):
        gaps = note.trends.filter(pl.col("measure").str.contains("gap"), question=question)
        assert gaps.filter(year=2018)["estimate"].count() == 0
        assert f"For 2018, the gap by {subject} is unknown, as too few" in said(note)


def test_a_country_that_is_new_gets_a_note_without_changes(cycles):
    note = note_of(cycle(2015, countries=1), cycles[1], focus="XAB")
    check_sections(note)
    assert note.trends["since"].count() == 0 and "since" not in said(note)
    assert any("the data of 2015 hold no students of" in limit for limit in note.left_out)
    assert pisalens.plot(note, "gap_by_sex").to_dict()


def test_a_cycle_without_a_known_link_error_is_named_and_left_out():
    early = [simulated_cycle(key) for key in ("pisa2009", "pisa2012")]
    options = {"domain": "math", "models": "lr", "folds": 3, "jobs": 1}
    note = pisalens.report(*early, **options)
    assert note.trends["year"].unique().to_list() == [2012]
    assert any("no comparison with 2009. The link error" in each for each in note.left_out)
    assert pisalens.report(*early, link_error=2, **options).trends["since"].count()


def test_a_withheld_result_is_not_compared():
    spain = pl.col("CNT").replace("XAA", "ESP")
    note = note_of(
        *([f.with_columns(spain) for f in cycle(year, countries=1)] for year in (2015, 2018)),
        focus="Spain",
    )
    assert note.trends["since"].count() == 0
    assert "The OECD withholds this result" in said(note)


def test_several_domains_and_some_of_the_students():
    pair, where = [cycle(year, countries=1) for year in (2015, 2018)], pl.col("ESCS") > 0
    note = note_of(*pair, domain="read,math", where=where)
    check_sections(note)
    assert [chapter.domain for chapter in note.chapters] == ["read", "math"]
    trend = pisalens.trend(*pair, of="read", where=where)
    assert same(trend_of(note, "mean", "mean", "read"), trend.table)


def test_a_larger_population_is_named_beside_a_clear_change():
    students, schools = cycle(2018, 60, 1)
    weights = pl.col("^W_FSTU.*$") * 1.5
    note = note_of(cycle(2015, countries=1), [students.with_columns(weights), schools])
    check_sections(note)
    assert re.search(r"since 2015\. The survey represents .* itself grew as much", said(note))


def test_stacked_cycles_and_a_link_error_of_ones_own():
    stacked = pl.concat(cycle(year, countries=1)[0] for year in (2015, 2018))
    note = pisalens.report(data=stacked, cycle="2018,2015", link_error=30, **QUICK)
    trend = pisalens.trend(stacked, cycle="2015,2018", link_error=30)
    assert same(trend_of(note, "mean", "mean"), trend.table)
    changes = note.trends.filter(question="mean", since=2015)
    assert dict(changes.select("domain", "link_error").rows()) == {
        **{"math": 30, "read": 3.93, "scie": 1.51}
    }
    check_sections(note)
    assert any("School sector: the data of PISA 2015 and 2018" in each for each in note.left_out)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"focus": None}, "Name one with `focus`: .*XAA, XAB"),
        ({"focus": "JPN"}, "must be in the latest cycle"),
        ({"link_error": "2012=3"}, "`link_error` takes score points"),
        ({"link_error": 3, "domain": "all"}, "A link error belongs to one score"),
        ({"protocol": "paper"}, "a note on several cycles takes survey"),
        ({"tau": 0.3}, "has no use for `tau`"),
        ({"domain": "maths"}, "no variable 'maths'"),
        ({"escs": "no-such-file.csv"}, "no-such-file.csv"),
    ],
)
def test_a_slip_is_refused(cycles, options, message):
    with pytest.raises(InputError, match=message):
        note_of(*cycles, **options)


def test_ones_own_variable_counts_only_with_the_labels():
    pair = [cycle(year, -60 * ABROAD, 1) for year in (2015, 2018)]
    note = note_of(*pair, define="immigrant = IMMIG - 1")
    assert "immigrant background" not in said(note) and "too few" not in " ".join(note.left_out)
    assert any("your own `immigrant` does not have the labels" in each for each in note.notes)
    note = note_of(*pair, define="immigrant = IF(IMMIG = 1, 'Immigrant', 'Non-immigrant')")
    assert re.search(r"immigrant background scored \d+ points higher", said(note))
    assert note.sources.filter(question="immigrant")["column"].to_list() == ["immigrant"] * 2


def test_a_trend_file_gives_the_background_of_both_cycles(tmp_path):
    pair = [cycle(year, countries=1) for year in (2015, 2018)]
    # The earlier cycle's order is reversed, so its gaps show which index was used.
    pl.concat(
        students.select(
            "CNT",
            cycle=year,
            schoolid="CNTSCHID",
            studentid="CNTSTUID",
            escs_trend=sign * pl.col("ESCS"),
        )
        for (students, _), year, sign in zip(pair, (2015, 2018), (-1, 1), strict=True)
    ).write_csv(file := tmp_path / "escs_trend.csv")
    usual, note = note_of(*pair), note_of(*pair, escs=str(file))
    check_sections(note)
    (then, now, _), rescaled = (trend_of(n, "background", "gap")[:, 0] for n in (usual, note))
    assert rescaled == pytest.approx([-then, now, now + then], abs=0.5)
    assert "scale of its own" in " ".join(usual.notes) and "ESCS" not in " ".join(note.notes)


def test_a_note_keeps_its_country(note, tmp_path):
    with pytest.raises(InputError, match="This note is about XAA"):
        pisalens.save(note, tmp_path, focus="XAB")


def test_the_files_of_one_cycle_still_give_the_usual_report(monkeypatch):
    monkeypatch.setattr("pisalens.analyses.report.PARTS", {"ranking": "", "sectors": ""})
    files = cycle(2018, countries=1)
    for report in (pisalens.report(*files), pisalens.report(files), pisalens.report(data=files)):
        assert {"ranking", "sector_gaps"} <= report.tables.keys()
    with pytest.raises(InputError, match="`link_error` joins cycles"):
        pisalens.report(files, link_error=2)


def test_the_manual_explains_every_column(note):
    assert not unexplained({name: table.columns for name, table in note.tables.items()})
