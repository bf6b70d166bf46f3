from cli.helpers import certificate, cli, portfolio, run


def test_a_signed_report_is_still_pdf_a(tmp_path, monkeypatch, assert_conforms):
    monkeypatch.setenv("SIGNING_PASSPHRASE", "open sesame")
    out = tmp_path / "out"
    assert run(portfolio(tmp_path, signature=certificate(tmp_path)), out, formats="pdf") == 0
    assert cli("verify", out, "--trust", tmp_path / "signer.pem") == 0
    assert_conforms("3a", out / "report.pdf")
