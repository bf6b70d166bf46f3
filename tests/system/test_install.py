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
LIBRARIES = Path(pytest.__file__).parents[1]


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


@pytest.fixture(scope="module")
def site(repository, tmp_path_factory):
    """Installed from a wheel that was built from the source distribution."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, repository], check=True)
    return install(next(folder.glob("*.whl")), folder / "site")


def install(source, site):
    options = ["--no-deps", "--no-compile", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)
    return site


def python(site, *arguments, cwd):
    """The libraries are this environment's. With -S, its editable install of the checkout stays out of reach."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [site, LIBRARIES]))}
    subprocess.run([sys.executable, "-S", *arguments], cwd=cwd, env=environment, check=True)


def package_files(site):
    files = (path for path in site.glob("validator/**/*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(site): path.read_bytes() for path in files}


def test_an_installed_copy_makes_the_pdf(site, tmp_path):
    python(site, site / "bin/validator", "run", portfolio(tmp_path), cwd=tmp_path)
    cover = pypdf.PdfReader(tmp_path / "report/report.pdf").pages[0]
    assert "Retail PD" in cover.extract_text()
    assert any("Validator-Sans" in font.get_object()["/BaseFont"] for font in cover["/Resources"]["/Font"].values())


def test_a_git_url_installs_the_same_files(repository, site, tmp_path):
    assert package_files(install(f"git+{repository.as_uri()}", tmp_path)) == package_files(site)


def test_python_started_in_the_clone_finds_the_templates(repository, site):
    """It imports the clone's source, and not the installed copy."""
    script = "from validator.render.templating import load_fonts; load_fonts(None)"
    python(site, "-c", script, cwd=repository)
