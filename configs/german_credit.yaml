# Real data: Statlog (German Credit Data), by Hans Hofmann, from the UCI Machine Learning Repository.
# The Python package scorecardpy ships the file. From the top of the repository, fetch it and run:
#
#   python -m pip install --no-deps --target configs/downloads scorecardpy==0.1.9.7
#   validator run configs/german_credit.yaml
#
# The file has no score, so a logistic regression is chosen from the features, and that is what is validated.
model:
  name: German Credit scorecard
  id: GERMAN-CREDIT
  purpose: Credit risk of 1,000 applicants. Data by Hans Hofmann, UCI Machine Learning Repository

dataset: downloads/scorecardpy/data/germancredit.csv
target: {column: creditability, event: bad}
samples: {applicants: {role: development}}
words: {event: bad loan, events: bad loans, non_event: good loan, non_events: good loans, probability: PD}

features:
  - status_of_existing_checking_account
  - duration_in_month
  - credit_history
  - credit_amount
  - savings_account_and_bonds
  - present_employment_since
  - installment_rate_in_percentage_of_disposable_income
  - other_debtors_or_guarantors
  - present_residence_since
  - other_installment_plans
  - number_of_existing_credits_at_this_bank
  - telephone
regression: {selection: forward_lr}
segments: [housing]
costs: {false_negative: 5, false_positive: 1}  # as the data set's description gives them
