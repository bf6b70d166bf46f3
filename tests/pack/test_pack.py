import hashlib
import io
import os
import resource
import shutil
import signal
import subprocess
import sys
import zipfile

import pypdf
import pytest
import yaml
from cli.helpers import COMMAND, WARNS, cli, contents, names, portfolio, process, run, signed_off, stored

from validator.pack.store import file_sha256, read_manifest
from validator.text import without_folders

FILES = ["report.html", "report.pdf", "evidence.xlsx", "results.json", "manifest.json"]


def full_run(folder, out, **environment):
    """Every format, from a config named by its absolute path, whose data is set by an absolute path."""
    config = portfolio(folder, id="loan", segments=["product"])
    arguments = ["--out", out, "--format", "html,pdf,xlsx", "--set", f"dataset={config.with_suffix('.csv')}"]
    done = process("run", config, *arguments, cwd=folder, SOURCE_DATE_EPOCH="1790000000", **environment)
    assert done.returncode == 0, done.stderr
    return folder / out


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return full_run(tmp_path_factory.mktemp("private-place"), "out", TZ="UTC", LC_ALL="C.UTF-8", PYTHONHASHSEED="1")


@pytest.fixture
def pack(original, tmp_path):
    return shutil.copytree(original, tmp_path / "pack")


@pytest.fixture
def config(tmp_path):
    return portfolio(tmp_path)


def test_the_same_bytes_in_another_place_zone_and_locale_with_no_home_or_display(original, tmp_path):
    (tmp_path / "file").touch()
    home = str(tmp_path / "file" / "home")  # not even root can write there
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"], home)
    other = full_run(
        tmp_path, "a/é b", TZ="Asia/Tokyo", LC_ALL="C", PYTHONUTF8="0", PYTHONHASHSEED="2", DISPLAY="", **places
    )
    assert names(other) == sorted(FILES)
    assert [name for name in FILES if file_sha256(other / name) != file_sha256(original / name)] == []


def test_no_output_holds_a_path_or_a_borrower(original):
    pdf, workbook = pypdf.PdfReader(original / "report.pdf"), zipfile.ZipFile(original / "evidence.xlsx")
    parts = [
        *contents(original).values(),
        *(page.extract_text().encode() for page in pdf.pages),
        *(content for versions in pdf.attachments.values() for content in versions),
        *map(workbook.read, workbook.namelist()),
    ]
    for secret in (b"BORROWER", b"private-place", b"site-packages"):
        assert not any(secret in part for part in parts)


def test_the_pdf_carries_the_results_and_the_config(original):
    attachments = pypdf.PdfReader(original / "report.pdf").attachments
    assert attachments["results.json"] == [(original / "results.json").read_bytes()]
    assert yaml.safe_load(io.BytesIO(attachments["config.yaml"][0])) == stored(original)["config"]


def test_the_manifest_has_the_hashes(original):
    manifest = stored(original, "manifest.json")
    assert manifest["outputs"] == {name: file_sha256(original / name) for name in FILES[:-1]}
    assert manifest["inputs"][0]["sha256"] == file_sha256(original.parent / "retail.csv")
    assert manifest["config"]["files"] == {"retail.yaml": file_sha256(original.parent / "retail.yaml")}
    assert manifest["config"]["settings"] == ["dataset"]
    assert manifest["templates"] and "numpy" in manifest["run"]["versions"]


@pytest.mark.parametrize("name", FILES)
def test_verify_names_a_changed_or_missing_file(pack, capsys, name):
    assert cli("verify", pack) == 0
    content = bytearray((pack / name).read_bytes())
    content[len(content) // 2] ^= 1
    (pack / name).write_bytes(content)
    assert cli("verify", pack) == 1
    assert f"changed: {name}" in capsys.readouterr().out
    (pack / name).unlink()
    assert cli("verify", pack) == 1
    assert f"missing: {name}" in capsys.readouterr().out


def test_every_byte_of_the_manifest_counts(pack):
    content = (pack / "manifest.json").read_bytes()
    with (pack / "manifest.json").open("r+b", buffering=0) as file:
        for place, byte in enumerate(content):
            os.pwrite(file.fileno(), b"\t" if byte in b" \n" else bytes([byte ^ 1]), place)
            assert read_manifest(pack) is None
            os.pwrite(file.fileno(), bytes([byte]), place)
    assert read_manifest(pack)


def remake_manifest(pack, name, content=b"annex"):
    manifest = read_manifest(pack)
    manifest.outputs[name] = hashlib.sha256(content).hexdigest()
    (pack / "manifest.json").write_bytes(manifest.to_bytes())


def test_a_manifest_may_list_a_file_of_any_plain_name(pack, config):
    (pack / "annex 1.csv").write_bytes(b"annex")
    remake_manifest(pack, "annex 1.csv")
    assert cli("verify", pack) == 0
    assert run(config, pack) == 0
    assert names(pack) == ["manifest.json", "results.json"]


@pytest.mark.parametrize("name", ["../retail.csv", "{home}/retail.csv", r"..\retail.csv", "C:retail.csv", "..", ""])
def test_a_manifest_cannot_point_outside_its_folder(pack, config, tmp_path, capsys, name):
    data = (tmp_path / "retail.csv").read_bytes()
    remake_manifest(pack, name.format(home=tmp_path), data)
    assert cli("verify", pack) == 1
    assert "changed: manifest.json" in capsys.readouterr().out
    assert run(config, pack, "--overwrite") == 3
    assert (tmp_path / "retail.csv").read_bytes() == data


def test_verify_names_added_files_but_not_the_runs_own_inputs(pack, original, capsys):
    for name in ("retail.csv", "retail.yaml"):
        shutil.copy(original.parent / name, pack)
    assert cli("verify", pack) == 0
    (pack / ".hidden").touch()
    (pack / "annex").mkdir()
    (pack / "retail.csv").write_text("other")
    assert cli("verify", pack) == 1
    assert capsys.readouterr().out.splitlines()[-4:-1] == ["added: .hidden", "added: annex", "changed: retail.csv"]


@pytest.mark.parametrize(("name", "cause"), [("absent", "is not a folder"), ("batch", "holds a batch")])
def test_a_wrong_folder_is_not_taken_for_a_damaged_pack(config, tmp_path, capsys, name, cause):
    (tmp_path / "batch").mkdir()
    (tmp_path / "batch/index.json").write_text("{}")
    assert cli("verify", tmp_path / name) == 2
    assert run(config, tmp_path / "out", "--previous", tmp_path / name) == 2
    assert capsys.readouterr().err.count(cause) == 2


def test_a_new_pack_drops_stale_files_and_keeps_the_users(pack, config):
    (pack / "notes.txt").write_text("mine")
    assert run(config, pack) == 0
    assert names(pack) == ["manifest.json", "notes.txt", "results.json"]


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_the_tool_did_not_write_is_never_replaced(config, tmp_path, capsys, name):
    (tmp_path / name).write_text("{}")
    before = contents(tmp_path)
    assert run(config, tmp_path, "--overwrite") == 3
    assert name in capsys.readouterr().err
    assert contents(tmp_path) == before


def assert_needs_overwrite(config, pack):
    before = contents(pack)
    assert run(config, pack) == 3
    assert contents(pack) == before
    assert run(config, pack, "--overwrite") == 0
    assert contents(pack) != before


def test_an_edited_pack_is_not_replaced_unasked(pack, config):
    with (pack / "report.pdf").open("ab") as file:
        file.write(b"a signature added in a PDF reader")
    assert_needs_overwrite(config, pack)


def test_a_signed_off_pack_is_not_replaced_unasked(config, tmp_path):
    assert signed_off(config, tmp_path / "out")["signed_off"]
    assert_needs_overwrite(config, tmp_path / "out")


def test_a_failed_write_leaves_the_earlier_pack(pack, config):
    before = contents(pack)
    done = subprocess.run(
        [*COMMAND, "run", config, "--out", pack, "--format", "json"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 3 and "Cannot write" in done.stderr
    assert contents(pack) == before and names(pack) == sorted(FILES)


@pytest.mark.parametrize(("renames", "replaced"), [(0, False), (3, False), (5, False), (6, True), (7, True)])
def test_a_killed_run_leaves_a_pack_that_verifies(pack, config, renames, replaced):
    before = contents(pack)
    script = f"""if True:
        import itertools, os, signal, sys
        from validator.cli import main
        count = itertools.count()
        def hook(event, arguments):
            if event == "os.rename" and ".validator-work" in str(arguments[0]) and next(count) == {renames}:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(hook)
        main()
    """
    done = subprocess.run([sys.executable, "-c", script, "run", config, "--out", pack, "--format", "json"])
    assert done.returncode == -signal.SIGKILL
    assert cli("verify", pack) == 0
    left = {name: content for name, content in contents(pack).items() if name in FILES}
    assert sorted(left) == ["manifest.json", "results.json"] if replaced else left == before
    assert run(config, pack) == 0
    assert names(pack) == ["manifest.json", "results.json"]


def test_two_runs_at_once_leave_one_whole_pack(config, tmp_path):
    command = [*COMMAND, "run", config, "--out", tmp_path / "out", "--format"]
    runs = [subprocess.Popen([*command, "json"]), subprocess.Popen([*command, "xlsx", *WARNS])]
    assert [one.wait() for one in runs] == [0, 0]
    assert cli("verify", tmp_path / "out") == 0
    assert (tmp_path / "out/evidence.xlsx").exists() == (stored(tmp_path / "out")["verdict"] == "warn")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("dataset=/srv/Risk Data/q3.csv", "dataset=q3.csv"),
        (r"dataset={path: C:\data\q3.csv, sheet: a}", "dataset={path: q3.csv, sheet: a}"),
        (r"'\\server\share\q3.csv' is missing", "'q3.csv' is missing"),
        ("/a/b.yaml, line 2: see /c/d.md", "b.yaml, line 2: see d.md"),
        ("dataset=../data/q3.csv", "dataset=../data/q3.csv"),
        ("model.name=PD / LGD 2026/27", "model.name=PD / LGD 2026/27"),
    ],
)
def test_absolute_paths_lose_their_folders(text, left):
    assert without_folders(text) == left
