# yaml-language-server: $schema=../schema.json
#
# The review after review.yaml. It retypes no finding: owners, due dates and responses come from the previous pack.
# sample_reports/remake.py makes its synthetic loans and runs it.

model:
  name: Personal loans PD
  id: PD-DEMO
  version: "2.0"
  owner: Retail Credit Risk
  purpose: Twelve-month probability of default at application (synthetic data)

dataset: ../../demo/loans-2025.csv
target: {column: default, window: 12, as_of: 2026-12-31, defaulted: default_date}
score: pd
samples:
  development: {where: {sample: development}, role: development}
  out-of-time: {where: {sample: out-of-time}}
id: loan_id
date: {column: opened, period: quarter}
segments: [channel]
grade: {column: grade, order: [A, B, C, D, E, F, G], previous: previous_grade}
features: [bureau_score, utilisation, debt_to_income, recent_arrears, months_employed, housing]
regression: none
challenger: pd_challenger
exposure: balance
impact: {lgd: 0.65, asset_class: other_retail}

labels:
  development: Development
  out-of-time: Out of time
  pd: Scorecard
  pd_challenger: Challenger
  channel: Channel
  balance: Balance
  bureau_score: Bureau score
  utilisation: Card utilisation
  debt_to_income: Debt to income
  recent_arrears: Recent arrears
  months_employed: Months employed
  housing: Housing

report:
  classification: Internal
  colour: "#005a30"
  word_template: ../house.docx

review:
  period: "2025"
  prepared_by: Model Validation
  purpose: The annual review of the model, on the loans opened in 2025 and their first twelve months.
  opinion:
    rating: Approved with conditions
    scale: [Approved, Approved with conditions, Not approved]
    conditions:
      - Deliver the overdue estimate for rejected applications by the end of March, and lower no cut-off before it
    valid_until: 2027-09-30
  severities: {high: Critical, medium: Significant, low: Minor}
  sections:
    - {title: Conceptual soundness, text: soundness.md}
    - {title: Data lineage, text: lineage.md}
  comments:
    findings: Last year's drift in utilisation has persisted, so it now stands at its computed severity.
  sign_off: [Validator, Head of model risk]
