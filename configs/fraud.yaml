# yaml-language-server: $schema=schema.json
#
# A score that only ranks, on synthetic payments that sample_reports/remake.py writes to demo/payments.csv.
# See docs/decisions.md.
model:
  name: Card payments fraud score
  id: FRAUD-DEMO
  version: "1.3"
  owner: Fraud analytics
  purpose: Ranks card payments for review by the fraud team (synthetic data)

dataset: ../demo/payments.csv
target: fraud
score: {column: score, kind: rank}   # fitted with class weights, so it is no probability
words: fraud
date: {column: paid, period: quarter}
samples:
  development: {where: {paid: {to: 2024-12}}, role: development}
  live: {where: {paid: {from: 2025-01}}}

cutoffs: [top 1%, top 5%]            # what the team reviews, and what gets a second check of identity
exposure: amount
segments: [channel]

review:
  prepared_by: Model validation
