# A lifetime PD on synthetic three-year loans. To make the data: validator demo --type lifetime_pd
model:
  name: Personal loans lifetime PD
  type: lifetime_pd
  id: LT-DEMO
  version: "1.1"
  owner: Impairment modelling
  purpose: Cumulative probability of default for expected credit loss (synthetic data)

dataset: ../demo-lifetime_pd/loans.csv
target: {column: status, event: default, non_event: open, prepaid: repaid, time: months}
score: {horizons: {12: pd_12, 24: pd_24, 36: pd_36}, prepayment: allowed_for}
samples:
  development: {where: {sample: development}, role: development}
  out-of-time: {where: {sample: out-of-time}}

# Each line from here on is optional, and adds a part to the report.
id: loan_id
date: {column: opened, period: quarter}
segments: [channel]
grade: {column: grade, order: [A, B, C, D, E]}
features: [bureau_score, debt_to_income]
challenger: pd_challenger   # at the shortest horizon

review:
  prepared_by: Model validation
