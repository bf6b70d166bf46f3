# yaml-language-server: $schema=schema.json
#
# A corporate rating system through a downturn, on synthetic obligors that sample_reports/remake.py writes to
# demo/ratings.csv. Each row is one obligor at the start of a year. See docs/cycle.md.
model:
  name: Corporate rating system
  id: PD-CORP
  version: "3.1"
  owner: Wholesale credit risk
  purpose: Long-run one-year probability of default for capital (synthetic data)

dataset: ../demo/ratings.csv
target: default
score: pd
id: obligor
date: {column: cohort, period: year}
grade:
  column: rating
  order: [R1, R2, R3, R4, R5, R6, R7, R8]
  previous: previous_rating
  before_override: model_rating
exclusions:
  Outdated rating: {rating_age: {from: 15}}
  Transferred rating: {rating_source: parent}
segments: [sector]
exposure: exposure
calibration: {philosophy: through_the_cycle, correlation: 0.12}
thresholds: {rating_overrides: {pass: {at_most: 0.15}}}
report: {annex: ecb}

review:
  period: 2005 to 2024
  prepared_by: Model validation
