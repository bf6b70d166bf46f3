# yaml-language-server: $schema=../schema.json
#
# An annual review as a bank would file it. The loans are the demo's, and they and the story are synthetic.
#
#   validator demo
#   validator run configs/filed/review.yaml --format pdf,docx

model:
  name: Personal loans PD
  id: PD-DEMO
  version: "2.0"
  owner: Retail Credit Risk
  purpose: Twelve-month probability of default at application (synthetic data)

dataset: ../../demo/loans.csv
target: {column: default, window: 12, as_of: 2025-12-31, defaulted: default_date}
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
  period: "2024"
  prepared_by: Model Validation
  purpose: The annual review of the model, on the loans opened in 2024 and their first twelve months.
  opinion:
    rating: Approved with conditions
    scale: [Approved, Approved with conditions, Not approved]
    conditions:
      - Hold an overlay on loans from brokers until their PD is recalibrated
      - Estimate the effect of rejected applications before any cut-off is lowered
    valid_until: 2027-03-31
  severities: {high: Critical, medium: Significant, low: Minor}
  sections:
    - {title: Conceptual soundness, text: soundness.md}
    - {title: Data lineage, text: lineage.md}
    - {title: Use of the model, text: use.md, place: after_results}
  findings:
    MV-014:
      title: The model was built on booked loans only
      severity: Significant
      evidence: >-
        The development sample holds no rejected application, and the documentation gives no estimate of how they would
        have performed. The PDs are untested below today's cut-off.
      action: Infer the outcomes of rejected applications from the bureau's records, and report the effect on the two riskiest grades.
      owner: Retail Credit Risk
      due: 2026-09-30
      response: Agreed. The bureau's records have been ordered.
    SEG-LEVEL-A946:
      owner: Retail Credit Risk
      due: 2026-06-30
      response: Agreed. An overlay applies from January, and the channel's underwriting is under review.
    DRIFT-E531:
      severity: Minor
      reason: The model ranks as well as it did in development, and its overall level holds.
      status: disputed
      owner: Retail Credit Risk
      due: 2027-06-30
      response: >-
        We dispute that this is a fault of the model. Card limits were cut in 2024, so the same balances give a higher
        utilisation. We propose to re-bin the input at the next refit, and to do nothing before it.
  sign_off: [Validator, Head of model risk]
