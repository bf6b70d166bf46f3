import asyncio
import logging
import shutil
import sys

import pytest
from cli.helpers import certificate, cli, contents, portfolio, run

import validator
from validator.config.review import Signature
from validator.pack.signature import check_signature, load_signer, sign
from validator.pack.store import file_sha256, read_manifest


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("signed")
    config = portfolio(folder, signature=certificate(folder))

    async def as_in_a_notebook():
        validator.validate(config).write(folder / "out", "pdf")

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SIGNING_PASSPHRASE", "open sesame")
        asyncio.run(as_in_a_notebook())
    return folder


@pytest.fixture
def pack(home, tmp_path):
    return shutil.copytree(home / "out", tmp_path / "pack")


def test_verify_says_who_signed_and_whether_that_is_trusted(home, pack, tmp_path, capsys):
    assert cli("verify", pack) == 0
    shown = capsys.readouterr().out
    assert "Model Validation Unit" in shown and "Trust was not established" in shown
    assert cli("verify", pack, "--trust", home / "signer.pem") == 0
    assert "Trust was established" in capsys.readouterr().out
    certificate(tmp_path, "namesake")
    assert cli("verify", pack, "--trust", tmp_path / "namesake.pem") == 1
    assert cli("verify", pack, "--trust", tmp_path / "absent.pem") == 2


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("results.json", lambda content: content.replace(b"Retail PD", b"Retail XX")),
        ("report.pdf", lambda content: content[:10] + b"x" + content[11:]),
        ("report.pdf", lambda content: content + b"% more\n"),
        ("report.pdf", lambda content: content[: content.index(b"%%EOF") + 6]),
    ],
)
def test_a_remade_manifest_does_not_hide_a_change(pack, tmp_path, capsys, name, edit):
    (pack / name).write_bytes(edit((pack / name).read_bytes()))
    manifest = read_manifest(pack)
    manifest.outputs[name] = file_sha256(pack / name)
    (pack / "manifest.json").write_bytes(manifest.to_bytes())
    assert cli("verify", pack) == 1
    assert "signature: " in capsys.readouterr().out
    assert run(portfolio(tmp_path), tmp_path / "next", "--previous", pack) == 2


def test_a_signed_pack_is_not_replaced_unasked(home, pack, tmp_path, capsys):
    config, before = portfolio(tmp_path), contents(pack)
    assert run(config, pack) == 3
    assert "--overwrite" in capsys.readouterr().err
    assert contents(pack) == before
    assert run(config, pack, "--overwrite") == 0
    assert cli("verify", pack) == 0
    assert cli("verify", pack, "--trust", home / "signer.pem") == 1


def test_a_rerun_needs_no_key(home):
    assert cli("verify", home / "out", "--rerun") == 0


def test_a_key_that_cannot_be_opened_is_a_config_error(home, tmp_path, monkeypatch, capsys):
    assert run(home / "retail.yaml", tmp_path) == 2
    assert "environment variable that is set" in capsys.readouterr().err
    monkeypatch.setenv("SIGNING_PASSPHRASE", "mistaken")
    assert run(home / "retail.yaml", tmp_path) == 2
    message = capsys.readouterr().err
    assert "passphrase" in message and "mistaken" not in message


def test_without_the_extra_a_signature_is_not_taken_on_trust(pack, monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "validator.pack.signature")
    monkeypatch.setitem(sys.modules, "pyhanko.keys", None)
    assert cli("verify", pack) == 3
    assert "[sign]" in capsys.readouterr().err


def test_a_passphrase_written_in_place_of_its_variable_is_not_repeated(tmp_path, capsys):
    config = portfolio(tmp_path, signature={"pkcs12": "key.p12", "passphrase_env": "opensesame"})
    assert run(config, tmp_path / "out") == 2
    shown = capsys.readouterr().err
    assert "signature.passphrase_env" in shown and "opensesame" not in shown


@pytest.mark.parametrize(
    ("kind", "reason"), [({"non_repudiation": False}, "non-repudiation"), ({"days_left": -1}, "valid only from")]
)
def test_a_certificate_that_nobody_could_trust_signs_nothing(tmp_path, monkeypatch, capsys, kind, reason):
    monkeypatch.setenv("SIGNING_PASSPHRASE", "open sesame")
    assert run(portfolio(tmp_path, signature=certificate(tmp_path, **kind)), tmp_path / "out", formats="pdf") == 2
    assert reason in capsys.readouterr().err


def test_a_certificate_with_no_key_usage_has_no_limit(pack, tmp_path, monkeypatch):
    monkeypatch.setenv("SIGNING_PASSPHRASE", "open sesame")
    signer = load_signer(Signature(**certificate(tmp_path, non_repudiation=None)), tmp_path)
    unsigned = (pack / "report.pdf").read_bytes().partition(b"%%EOF")[0] + b"%%EOF\n"
    (pack / "report.pdf").write_bytes(sign(unsigned, signer))
    assert check_signature(pack, [tmp_path / "signer.pem"]).faults == []
    assert logging.getLogger("pyhanko").handlers == []
