# An LGD model. `validator demo --type lgd` writes this synthetic data set.
model:
  name: Secured and personal loans LGD
  type: lgd
  id: LGD-DEMO
  version: "1.0"
  owner: Retail credit risk
  purpose: Loss given default, on finished recoveries (synthetic data)

dataset: ../demo-lgd/recoveries.csv
target: {column: realised_lgd, floor: 0}   # a gain counts as no loss
score: estimated_lgd
samples:
  development: {where: {sample: development}, role: development}
  out-of-time: {where: {sample: out-of-time}}

id: facility_id
date: {column: defaulted, period: quarter}
segments: [collateral]
grade: {column: pool, order: [P1, P2, P3, P4, P5, P6]}
exposure: ead
features: [collateral, loan_to_value, months_on_book]
challenger: challenger_lgd
initial_gauc: 0.69

labels:
  development: Development
  out-of-time: Out of time
  collateral: Collateral
  loan_to_value: Loan to value
  months_on_book: Months on book
  estimated_lgd: Current model
  challenger_lgd: Collateral averages

review:
  prepared_by: Model validation
