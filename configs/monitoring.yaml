# yaml-language-server: $schema=schema.json
#
# A quarterly monitoring review, on synthetic loans that sample_reports/remake.py writes to demo/monitoring.csv.
# Each quarter, change as_of and review.period, and run it with --previous. See docs/monitoring.md.
model:
  name: Personal loans PD
  id: PD-DEMO
  version: "2.0"
  owner: Retail credit risk
  purpose: Twelve-month probability of default at application (synthetic data)

dataset: ../demo/monitoring.csv
target:
  column: default
  window: 12
  as_of: 2025-12-31         # so the windows of the loans of 2025 are still open
  defaulted: default_date   # adds vintage curves, and tests the defaults that those have had so far
score: pd
date: {column: opened, period: quarter}
samples:
  development: {where: {opened: {to: 2023-12}}, role: development}
  live: {where: {opened: {from: 2024-01}}}

id: loan_id
grade: {column: grade, order: [A, B, C, D, E, F, G]}
features: [bureau_score, utilisation, debt_to_income, recent_arrears, months_employed, housing]
regression: none
cutoffs: [0.1]
exposure: balance
impact: {lgd: 0.65, asset_class: other_retail}

review:
  period: 2025-Q4
  prepared_by: Model monitoring
