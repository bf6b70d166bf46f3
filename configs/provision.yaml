# A provision on synthetic business loans. To make the data: validator demo --type ecl
model:
  name: Business loans ECL
  type: ecl
  id: ECL-DEMO
  owner: Impairment modelling
  purpose: Expected credit losses under IFRS 9 (synthetic data)

dataset: ../demo-ecl/provisions.csv
target: {column: loss, default: default, exposure: ead_at_default}
score: {column: ecl, pd: pd, lgd: lgd}

# Each line from here on is optional, and adds a part to the report.
exposure: ead
stage: {column: stage, next: stage_at_end}
id: loan_id
date: {column: reporting_date, period: year}
segments: [product]

review:
  prepared_by: Model validation
