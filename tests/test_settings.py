"""A run.json from anyone says what to compute, and nothing else."""

import json
import socket

import pytest


@pytest.fixture
def listener():
    """A port of our own, which fails the test if anything connected to it."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.fixture
def refusal(run, inputs, tmp_path, monkeypatch):
    """Runs a command with a run.json, and gives the one message with which it is refused."""
    monkeypatch.chdir(tmp_path)

    def refusal(text, command="report"):
        (tmp_path / "run.json").write_text(text)
        code, out, err = run(command, inputs / "codes.csv", "--settings", "run.json")
        assert (code, out, len(err.splitlines())) == (2, "", 1)
        assert [path.name for path in tmp_path.iterdir()] == ["run.json"]
        return err

    return refusal


def record(settings, command="report"):
    return json.dumps({"format": 1, "command": command, "settings": settings})


def test_a_foreign_record_chooses_no_scheduler_and_no_folder(refusal, inputs, listener):
    text = (inputs / "foreign-run.json").read_text().replace("127.0.0.1:8786", listener)
    assert "sets 'out' and 'scheduler'" in refusal(text)


@pytest.mark.parametrize("command", ["predictors", "network"])
def test_nor_does_the_record_of_a_single_study(refusal, listener, command):
    assert "sets 'scheduler'" in refusal(record({"scheduler": listener}, command), command)


@pytest.mark.parametrize("name", ["grades", "indicators", "difficulties"])
def test_a_record_reads_no_table_from_another_machine(refusal, listener, name):
    assert "another machine" in refusal(record({name: f"http://{listener}/a.csv"}))


def test_a_condition_reads_no_table_from_another_machine(refusal, listener):
    where = f"ESCS IN (SELECT a FROM read_csv('http://{listener}/a.csv'))"
    assert "not a SQL expression" in refusal(record({"where": where}))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seed": "x"}, "'seed' is 'x', but must be a whole number"),
        ({"folds": 2.5}, "'folds' is 2.5, but must be a whole number"),
        ({"weighted": "no"}, "must be true or false"),
        ({"fay": "half"}, "'fay' is 'half', but must be a number"),
        ({"variables": [["ESCS"]]}, "must be text or a list of names"),
        ({"focus": 1}, "'focus' is 1"),
        ({"models": 3}, "`--models`"),
        ({"sed": 2}, "Did you mean seed"),
        ({"data": "other.csv"}, "no setting of `report`"),
        ({"jobs": 1000}, "sets 'jobs'"),
    ],
)
def test_wrong_settings_say_why(refusal, settings, message):
    assert message in refusal(record(settings))


@pytest.mark.parametrize("text", ["", "[]", "[" * 10**5, record([])], ids=range(4))
def test_other_files_are_no_record(refusal, text):
    assert "is not the run.json" in refusal(text)


def test_a_later_format_asks_for_an_upgrade(refusal):
    assert "Upgrade pisalens" in refusal('{"format": 2}')


def test_a_released_record_still_runs(run, folder, inputs, tmp_path):
    released = inputs / "released-run.json"
    options = ["--countries", "XAA", "--models", "lr", "--variables", "ESCS,sex", "--jobs", 1]
    assert run("report", folder, "--settings", released, *options, "--out", tmp_path)[0] == 0
    old, new = (json.loads(path.read_text()) for path in (released, tmp_path / "run.json"))
    assert old["settings"].items() <= new["settings"].items()


def test_a_new_definition_joins_the_recorded_ones(run, folder, tmp_path):
    first = run("mean", folder, "GAP", "--define", "GAP = math - read", "--out", tmp_path)
    again = run("mean", folder, "--settings", tmp_path, "--define", "ANY = TRUE", "--where", "ANY")
    assert (first[0], again[0]) == (0, 0)
    assert again[1] == first[1]
