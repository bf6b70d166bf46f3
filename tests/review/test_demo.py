import io

from pypdf import PdfReader

import validator
from validator.demo import write_demo
from validator.render.edition import Edition
from validator.render.pdf import render_pdf


def test_the_demo_tells_its_story_in_a_short_document(tmp_path):
    results = validator.validate(write_demo(tmp_path)).results
    assert (results.verdict, results.outcome.startswith("Fails in part of the book")) == ("fail", True)
    segment, drift = results.findings
    assert "utilisation" in drift.title and "broker" in segment.title
    reader = PdfReader(io.BytesIO(render_pdf(Edition(results), {})))
    pages = {mark.title: reader.get_destination_page_number(mark) for mark in reader.outline if hasattr(mark, "title")}

    def page(title):
        return next(number for mark, number in pages.items() if mark.endswith(title))

    assert page("Findings") == page("Summary") + 1
    assert len(reader.pages) <= 18
