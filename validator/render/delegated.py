"""What the command's second process does: it loads libraries while the review is computed, then makes one file."""

from importlib import import_module
from pathlib import Path

from validator.render.edition import Edition, render_html
from validator.render.pdf import print_report
from validator.render.printing import Printout, print_trial
from validator.render.templating import compile_templates
from validator.results import Results
from validator.worker import receive


def prepare_html() -> None:
    import_module("validator.render.charts.draw")
    compile_templates()


def html(results: Results, templates: Path | None) -> str:
    return render_html(Edition(results, templates))


def prepare_pdf() -> None:
    compile_templates()
    print_trial()


def pdf(results: Results, templates: Path | None, attachments: dict[str, bytes]) -> Printout:
    """The first process draws the charts meanwhile, and sends them."""
    return print_report(Edition(results, templates), attachments, receive)
