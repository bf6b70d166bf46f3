"""Synthetic `Results` with every kind of block. `label` goes wherever a user's text can."""

from validator.inventory import Inventory
from validator.render.charts.draw import chart_svg
from validator.render.edition import Edition, render_html
from validator.render.pdf import render_pdf
from validator.results import (
    AREAS,
    Area,
    Axis,
    Branding,
    Changes,
    Chart,
    CheckResult,
    Column,
    Figure,
    Finding,
    Guide,
    InputRecord,
    Method,
    ModelRecord,
    Narrative,
    Omission,
    Override,
    PastFigure,
    PastReview,
    Results,
    Run,
    SampleRecord,
    Series,
    Signatory,
    Table,
    ThresholdChange,
)

MONTHS = [f"{year}-{month:02}" for year in (2025, 2026) for month in range(1, 13)]
DRAWN = {}


class SharedCharts(Edition):
    """Most tests have the same few charts, so each is drawn once for all of them."""

    def elements(self, figure):
        key = repr(figure), self.templates
        if key not in DRAWN:
            DRAWN[key] = chart_svg(figure, self.fonts.regular)
        return DRAWN[key]


def html(results, templates=None):
    return render_html(SharedCharts(results, templates))


def pdf(results, attachments=None, templates=None):
    return render_pdf(SharedCharts(results, templates), attachments or {})


def chart(**changes):
    x = [step / 20 for step in range(21)]
    fields = {
        "name": "roc",
        "title": "ROC curve",
        "x": Axis(label="False positive rate", percent=True, low=0, high=1),
        "y": Axis(label="True positive rate", percent=True, low=0, high=1),
        "series": [
            Series(x=x, y=[value**0.3 for value in x]),
            Series(label="Chance", kind="reference", x=[0, 1], y=[0, 1]),
        ],
    }
    return Chart(**fields | changes)


def check(id, area, sample="oot", status="pass", **fields):
    defaults = {"title": id.capitalize(), "summary": f"The {id} sentence for {sample}.", "decides": sample != "dev"}
    return CheckResult(id=id, area=area, sample=sample, status=status, **defaults | fields)


def finding(id, title, **fields):
    defaults = {"severity": "medium", "area": "segments", "samples": ["oot"], "checks": ["segments"]}
    texts = {"evidence": "875 defaults against 665 expected (+32%).", "action": "Recalibrate the segment."}
    return Finding(id=id, title=title, **defaults | texts | fields)


def auc(value):
    return Figure(label="AUC", value=value, threshold="0.7 or more", headline=True)


def checks(label):
    deciles = Table(
        name="deciles",
        title="Deciles",
        columns=[Column(key="n", title="Rows", style="count"), Column(key="rate", title="Rate", style="percent")],
        most_rows=10,
    )
    for sample, value in (("dev", 0.8123), ("oot", 0.7812)):
        yield check(
            "auc",
            "discrimination",
            sample,
            figure=auc(value),
            values={"auc": value, "band": "acceptable"},
            charts=[chart(overlay=True), chart(name="cap", title="CAP curve")],
            tables={"deciles": [{"n": 1000 + row, "rate": 0.2 / (row + 1), "lift": 2.5} for row in range(13)]},
            layouts=[deciles],
        )
    yield check(
        "level",
        "calibration",
        status="fail",
        figure=Figure(label="Observed over expected", value=1.32, style="decimal2", headline=True),
        override=Override(status="warn", reason="A recalibration is under way", approver="Model Risk Committee"),
    )
    levels = [label, "Cards", "Loans"]
    bars = Series(kind="bars", x=[0, 1, 2], y=[0.61, 0.8, None], low=[0.55, 0.75, None], high=[0.67, 0.85, None])
    columns = [Column(key="level", title="Level", style="text")]
    columns += [Column(key=month, title=month, style="status") for month in MONTHS]
    yield check(
        "segments",
        "segments",
        status="warn",
        summary=f"{label} is under watch.",
        notes=[f"{label} has few defaults."],
        charts=[
            chart(
                name=name,
                title=f"AUC by {label}",
                x=Axis(label=label),
                y=Axis(label="AUC"),
                categories=levels,
                series=[bars, Series(label=label, kind="points", x=[0, 1], y=[0.7, 0.82])],
                guides=[Guide(axis="y", value=0.6, label=label)],
                horizontal=name == "across",
            )
            for name in ("across", "upright")
        ],
        tables={"grid": [{"level": level} | dict.fromkeys(MONTHS, "pass") | {"2026-12": "warn"} for level in levels]},
        layouts=[Table(name="grid", title="Status by segment and month", columns=columns)],
    )


def results(label="Brokers", **changes):
    def review(year, value):
        figures = [PastFigure(check="auc", figure=auc(value), status="pass")]
        return PastReview(
            run_id=f"r{year}", created=f"{year}-01-15T09:00:00Z", period="", verdict="pass", figures=figures
        )

    fields = {
        "verdict": "warn",
        "computed_verdict": "fail",
        "outcome": "Fit for use, with conditions",
        "conclusion": f"The model ranks well, but {label} is under watch.",
        "model": ModelRecord(name=f"Retail PD {label}", id="PD-014", version="3.1", owner=label, purpose=label),
        "period": "2025-01 to 2026-12",
        "prepared_by": "Model Validation",
        "signatories": [Signatory(role="Validator", name=label), Signatory(role="Approver")],
        "signed_off": False,
        "run": Run(id="3f9a1c0b72de", created="2027-01-15T23:30:00Z", engine="local", versions={"validator": "1.0.0"}),
        "samples": [
            SampleRecord(name=name, role=role, rows_read=10_000, rows_used=9990, observations=9990, events=410)
            for name, role in (("dev", "development"), ("oot", "validation"))
        ],
        "inputs": [
            InputRecord(
                name="loans.csv", format="CSV", samples=["dev", "oot"], identified_by="its bytes", sha256="ab" * 32
            )
        ],
        "scope": ["The score is a probability of default."],
        "omissions": [Omission(what="Challenger", reason="no challenger is configured")],
        "limitations": [f"{label} has few defaults."],
        "areas": [
            Area(id=id, title=AREAS[id], status=status, brief=f"Brief on {label}", conclusion=f"Conclusion on {id}.")
            for id, status in (("discrimination", "pass"), ("calibration", "warn"), ("segments", "warn"))
        ],
        "findings": [
            finding("SEG-1", f"{label} is under-predicted", owner="Retail Risk", due="2027-06-30", response=label)
        ],
        "checks": list(checks(label)),
        "methods": [
            Method(id="auc", title="AUC", method="The share of concordant pairs.", rule="Pass at 0.7 or more.")
        ],
        "policy": "standard",
        "thresholds": {},
        "skipped": [],
        "narrative": Narrative(purpose="Scores *new* applications.", comments={"summary": "Agreed with the owner."}),
        "branding": Branding(classification="Internal"),
        "config": {},
        "changes": Changes(
            summary="The verdict went from pass to warn, and one threshold changed.",
            reviews=[review(2025, 0.81), review(2026, 0.8), review(2027, 0.7812)],
            new=["SEG-1"],
            recurring=[],
            closed=[finding("PSI-1", "The score has shifted")],
            untested=[finding("VIF-1", "Inputs are collinear")],
            thresholds=[ThresholdChange(key="auc.pass.at_least", before="0.75", after="0.7")],
        ),
    }
    return Results(**fields | changes)


def crowded(label, page_size="A4"):
    """More of everything than the summary page can hold."""
    text = " ".join([label] * (900 // len(label) + 1))
    names = [f"{number} {label}" for number in range(5)]
    figure = Figure(label=text[:120], value=-12345.678, threshold=text[:120], headline=True)
    override = Override(status="not_assessed", reason=label, approver=label)
    base = results(label)
    return results(
        label,
        outcome=text,
        conclusion=text,
        limitations=[text] * 7,
        findings=[finding(f"{number}-{label}", text[:300], evidence=text) for number in range(7)],
        areas=[
            Area(id=id, title=title, status="not_assessed", brief=text, conclusion=label) for id, title in AREAS.items()
        ],
        samples=[base.samples[1].model_copy(update={"name": name}) for name in names],
        checks=[
            check(f"check{number}", "data", name, figure=figure, override=None if number % 4 else override, summary="")
            for number in range(8)
            for name in names[number % 5 :][:2]
        ],
        changes=base.changes.model_copy(update={"summary": text}),
        narrative=Narrative(limitations=label, comments={"summary": text}),
        branding=Branding(classification=text, page_size=page_size),
    )


def inventory():
    def model(config, name, verdict, **fields):
        figure = {"check": "auc", "status": "pass", "label": "AUC", "value": 0.7812, "style": "decimal3"}
        about = {"config": config, "name": name, "verdict": verdict, "computed_verdict": verdict, "id": "PD-014"}
        files = {name: f"{config}/{name}" for name in ("report.html", "report.pdf")}
        return about | {"period": "2026", "exit_code": 0, "error": "", "figures": [figure], "files": files} | fields

    found = {"id": "SEG-1", "severity": "high", "severity_name": "High", "title": "=Brokers", "owner": "Retail Risk"}
    late = found | {"id": "MV-1", "severity": "low", "severity_name": "Low", "overdue": True, "age_days": 400}
    findings = [found | {"due": "Soon"}, late | {"due": "2026-Q2", "due_date": "2026-06-30"}]
    opinion = {"rating": "Approved", "valid_until": "2027-01-14"}
    models = [
        model("mortgages", "Mortgages", "pass", previous_verdict="warn", opinion=opinion, opinion_review="2025"),
        model("cards #1", "Cards <b>", "fail", exit_code=1, previous_verdict="pass", findings=findings),
        model("broken", "", None, exit_code=2, error="The column 'pd' is missing.", figures=[], files={}),
    ]
    return Inventory(created="2027-01-15T23:30:00Z", models=models)
