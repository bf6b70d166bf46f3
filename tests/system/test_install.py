"""Installed away from the checkout, the package has its templates and its font."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pypdf
import pytest
from cli.helpers import portfolio

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The work tree's files, committed to a repository of their own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot"]):
        subprocess.run(
            ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments], cwd=folder, check=True
        )
    return folder


def wheel(repository, folder):
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, repository], check=True)
    return next(folder.glob("*.whl"))


def git_url(repository, folder):
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_makes_the_pdf(repository, tmp_path, source):
    site = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, source(repository, tmp_path)]
    subprocess.run(install, check=True)
    # The libraries are this environment's. With -S, its editable install of the checkout stays out of reach.
    libraries = str(Path(pytest.__file__).parents[1])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), libraries])}
    command = [sys.executable, "-S", site / "bin/validator", "run", portfolio(tmp_path)]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    cover = pypdf.PdfReader(tmp_path / "report/report.pdf").pages[0]
    assert "Retail PD" in cover.extract_text()
    assert any("Validator-Sans" in font.get_object()["/BaseFont"] for font in cover["/Resources"]["/Font"].values())
    modules = {path.relative_to(repository) for path in repository.glob("validator/**/*.py")}
    assert modules <= {path.relative_to(site) for path in site.rglob("*.py")}
