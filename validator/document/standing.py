"""How a check's result is shown, the same in the summary, its section and the appendix."""

from validator.document.compose import quiet, strong
from validator.document.nodes import Blocks, Inline, LineBreak, Panel, Paragraph, Runs, Standing, StatusMark
from validator.results import CheckResult
from validator.text import sentence, styled

COMPARED = "† Development result, given for comparison. It does not count toward the verdict."


def standing(check: CheckResult) -> Standing:
    mark = StatusMark(check.status)
    runs: list[Inline] = [mark if check.decides else quiet(f"{mark.text}\N{NO-BREAK SPACE}†")]
    if check.override:
        runs += [LineBreak(), "overridden to ", StatusMark(check.override.status)]
    return Standing(tuple(runs), check)


def override_words(check: CheckResult) -> Runs:
    if not check.override:
        return ()
    before = styled(check.status, "status").lower()
    after = styled(check.override.status, "status").lower()
    grounds = f" {sentence(check.override.reason)} Approved by {sentence(check.override.approver)}"
    return strong(f"Overridden from {before} to {after}."), grounds


def override_note(check: CheckResult) -> Blocks:
    if not check.override:
        return ()
    return (Panel("override", (Paragraph(override_words(check)),), source=check),)
