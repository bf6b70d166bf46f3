# yaml-language-server: $schema=schema.json
#
# Every setting, with its meaning. Only dataset, target and score are needed; docs/config.md is the reference.
# This file runs on the demo's synthetic loans:
#
#   validator demo
#   validator run configs/commented.yaml

model:                                # for the cover; short form: `model: Personal loans PD`
  name: Personal loans PD
  type: pd                            # or lgd, ccf, lifetime_pd, ecl, or amount for EAD or any other number
  id: PD-DEMO                         # ties this review to earlier ones of the same model
  version: 2.0
  owner: Retail credit risk
  # tier: 1
  # next_review: 2028-03-31
  purpose: Twelve-month probability of default at application (synthetic data)
  # file: scorecard.csv               # the model itself: a points or coefficient table, XGBoost, LightGBM or ONNX
  # scaling: {base_score: 600, base_odds: 50, pdo: 20}   # turns its points into probabilities
  # higher: safer                     # or riskier; by default as for score
  # kind: log_odds                    # what a function or an ONNX model gives
  # inputs: [bureau_score, housing]   # its columns in order, where it does not name them
  # no_bin: unscored                  # or missing, zero or lowest: what a value with no bin gets
  # special: {bureau_score: [-9]}     # the codes of a scorecard's special bins
  # base_points: 456                  # a constant that its table leaves out
  # levels: {housing: [tenant, owner, mortgage]}         # in code order, where a booster lacks them
  # missing_text: unknown             # what an ONNX model takes for missing text
  # tolerance: 0.0001                 # the largest gap from the score that is no difference
  # scenarios: {downturn: {utilisation: +20%, bureau_score: -5%}}   # joint shocks

# parts: {PD: pd.yaml, LGD: lgd.yaml}   # one paper over other configs, in place of data: see system.yaml

dataset:                              # short form: `dataset: loans.csv`
  path: ../demo/loans.csv             # relative to this file; ${VARIABLE} is expanded
  encoding: utf-8                     # cp1252 for older Windows files, utf-16 for Excel's "Unicode text"
  # sheet: Loans                      # when several sheets of a workbook hold the columns
  # separator: ";"                    # found from the header when it is , ; | a tab or a space
  # columns: [loan, default, pd]      # the names in order, for a CSV or a sheet that has no header
  # decimal: ","                      # when no number shows whether 1,234 is a thousand
  # date_format: "%d/%m/%Y"           # when the dates leave their order open; or excel, excel_1904, sas, stata, unix
  # catalog: formats.sas7bcat         # the value labels of a .sas7bdat file
  # In place of path, a query. The variable holds a SQLAlchemy URL, which reaches no output.
  # sql: select * from risk.scored_loans
  # url_env: WAREHOUSE_URL
  # table: risk.scored_loans          # or a catalog table, which needs Spark

target:                               # short form, for 0/1 or true/false: `target: default`
  column: default
  event: 1                            # one value or a list; case and padding do not matter
  non_event: 0                        # not needed when there is only one other value
  indeterminate: []                   # values that mean neither, such as I for 30 to 89 days past due
  indeterminate_as: excluded          # or non_event
  # For an LGD, a CCF or an amount, only the column and perhaps:
  # percent: true                     # 45 means 45%; a score takes this too
  # floor: 0                          # lower realised values count as this
  # cap: 1
  # default: defaulted                # for a provision, whose `column` is the loss: the flag of default
  # exposure: ead_at_default          # and the exposure at default
  # open: still_open                  # for an LGD: the column that marks open workouts
  # open_when: [legal, new]           # its values that mean open, if not 1, true or yes
  # For a lifetime PD, where a non-event is censored:
  # time: months                      # until the default or repayment, or else how long the row was followed
  # unit: months                      # or days, quarters, years; not needed where the column's name says it
  # prepaid: 2                        # the values that mean repaid
  # For a table of counts, these two in place of all the above:
  # events: defaults
  # trials: obligors
  # window: 12                        # months from `date`; a row whose window is still open counts toward stability only
  # as_of: 2025-12-31                 # the day up to which outcomes are known
  # defaulted: default_date           # adds vintage curves, and tests the defaults seen in open windows

# target:                             # or a monthly panel, with `id` and `date`
#   in_default: dpd90                 # the account's state in that month
#   closed: status
#   closed_when: [repaid, sold]       # not needed for 0/1 or yes/no
#   window: 12
#   snapshots: year                   # or quarter, or month
#   year_end: 12                      # the month of the yearly snapshot

score:                                # short form, for a probability: `score: pd`
  column: pd
  kind: probability                   # or percent, log_odds, points
  higher: riskier                     # or safer; required for points
  missing: [-1]                       # codes for "no score"; their rows are excluded and counted
  # best_estimate: pd_before_margin   # it is tested in the score's place, and the margin is measured
  # pd: pd_12                         # for a provision: with `lgd`, it splits the gap by cause
  # lgd: lgd
  # horizons: {12: pd_12, 36: pd_36}  # for a lifetime PD, in place of column: cumulative PDs
  # prepayment: allowed_for           # or ignored; a lifetime PD must say
  # scaling:                          # for points: gives them a probability, so that calibration can be tested
  #   base_score: 600
  #   base_odds: 50                   # non-events to one event at the base score
  #   pdo: 20                         # points to double the odds

samples:                              # without this there is one sample, named validation
  development:
    where: {sample: development}      # rows of the top-level dataset; a list means any of its values
    role: development                 # what the model was built on; at most one
  out-of-time:
    where: {sample: out-of-time}
    role: validation                  # the default; these samples decide the verdict
    # dataset: loans_2025.parquet     # or a data set of its own, in either form
  # latest:
  #   where: {opened: {from: 2025-01, to: 2025-03}}   # dates or numbers; both ends count, and a month means all of it
  #   role: monitoring                # scores without outcomes. With no `target`, every sample is without them

# weight:
#   column: weight
#   kind: sampling                    # a row was drawn from this many; or frequency: it stands for this many alike

id: loan_id                           # finds duplicates and repeated borrowers; never reaches an output
segments: [channel]                   # results for each value of each column
# case_sensitive: [channel]           # columns in which Web and WEB are different values
date:                                 # short form: `date: opened`
  column: opened
  period: quarter                     # month (the default), quarter or year
grade:                                # short form: `grade: grade`
  column: grade
  order: [A, B, C, D, E, F, G]        # the whole scale, safest first; without it, by mean score
  previous: previous_grade            # for the migration matrix
  # before_override: model_grade      # the model's own grade, to test the overrides
# exclusions:                         # rows to leave out, each reason with its `where`
#   Outdated rating: {rating_age: {from: 15}}
challenger: [pd_challenger]           # other models' scores, in the same forms as score

features:                             # the model's inputs: their stability, and a logistic regression on them
  - {column: bureau_score, risk: falls}   # or rises: the direction that model.file is tested against
  - utilisation
  - debt_to_income
  - recent_arrears
  - months_employed
  - {column: housing, kind: category} # or numeric; taken from the values unless given
regression:                           # beside a score, setting this has the refit judged; without it, it is information
  selection: enter                    # all features; or forward_lr for stepwise, or none
  p_enter: 0.05                       # stepwise: a feature enters below this p-value
  p_remove: 0.10                      # and leaves above this one

cutoffs: [0.05, 0.1]                  # in the score's units; at or beyond one, the event is predicted
                                      # `top 2%` is a cut-off too
# fairness:                           # compares groups; see docs/decisions.md
#   cutoff: 0.1                       # a score at or beyond it is declined
#   attributes:
#     sex: male                       # each column with its reference group
#     age: {bands: [25, 62], reference: 40}
#     origin: {reference: a, probabilities: {a: p_a, b: p_b}}
costs:                                # finds the cheapest cut-off
  false_negative: 10
  false_positive: 1
initial_auc: 0.8                      # from the initial validation, to test against
# initial_gauc: 0.65                  # the same for an LGD, a CCF or an amount
conservative: false                   # true if over-stated PDs are intended, so that they only warn
calibration:
  philosophy: point_in_time           # or through_the_cycle: the long-run average decides, and single years get lights
  # correlation: 0.03                 # the asset correlation, or one for each grade: {A: 0.2, B: 0.12}

policy: standard                      # or strict, or a YAML file of thresholds shared between models
thresholds:                           # changes the policy key by key; `validator explain CHECK` lists the keys
  auc: {pass: {at_least: 0.7}, warn: {at_least: 0.6}}
  ks: {pass: {at_least: 40, at_most: null}}   # KS runs from 0 to 100; null removes a bound
skip:                                 # checks to switch off, which the report lists; or a list without reasons
  pluto_tasche: Not a low-default portfolio

# stage:                              # short form: `stage: ifrs9_stage`
#   column: ifrs9_stage               # 1, 2, 3 or POCI at the start of the window: tests what stage 2 catches
#   next: stage_at_end                # adds the transfers between stages
#   life: 36                          # for a provision: the most months that an account has left to run
# exposure: balance                   # amounts by grade, segment and period; the largest loans are judged as a segment
# impact:                             # what each recalibration costs in expected loss and risk-weighted assets
#   lgd: 0.45                         # each of the three may be a column
#   asset_class: corporate            # or mortgage, revolving, other_retail
#   maturity: 2.5                     # years, for corporates

privacy: {least_rows: 5}              # no output tells apart fewer rows, or borrowers where `id` is given

labels:                               # what the documents call columns and samples
  bureau_score: Bureau score
  pd_challenger: Challenger

words:                                # `words: purchase` alone derives the others
  event: default
  events: defaults
  non_event: non-default
  non_events: non-defaults
  probability: PD

report:
  colour: "#1f3a5f"                   # in quotes, since # starts a comment
  classification: Internal            # marked on every page
  length: standard                    # or brief, about five pages; or full, with every exhibit
  # annex: ecb                        # the figures in the order of the ECB's instructions
  page_size: A4                       # or Letter
  # logo: logo.png
  # templates: templates              # a folder that overrides blocks of the report
  # word_template: house.docx         # your own Word file, for --format docx

review:                               # your own text, in Markdown; the name of a .md file stands for its contents
  period: "2024"
  prepared_by: Model validation
  purpose: Annual review of the model in use.
  # conceptual_soundness: soundness.md
  limitations: The data is **synthetic**.
  comments:                           # on summary, findings, scope or a section such as calibration
    stability: The development year is the reference throughout.
  # sections:                         # your own, in order, with pictures, tables and footnotes
  #   - title: Data lineage
  #     text: lineage.md
  #     place: before_results         # or after_results, appendix
  # opinion:                          # leads the report, beside the computed verdict
  #   rating: Approved with conditions
  #   scale: [Approved, Approved with conditions, Not approved]
  #   conditions: [Recalibrate by June]
  #   valid_until: 2026-03-31
  # severities: {high: Critical, medium: Significant, low: Minor}
  # findings:
  #   LEVEL:                          # the identifier that the report gives a finding
  #     owner: Retail credit risk     # owner, due, response and status carry to the next review
  #     due: 2025-06-30
  #     response: The model will be recalibrated.
  #     status: open                  # or disputed, accepted, closed
  #     severity: medium              # to regrade or reword it needs a reason
  #     reason: An overlay covers the shortfall.
  #   MV-014:                         # your own finding, which stays until you close it
  #     title: No reject inference
  #     severity: high
  #     evidence: The model was built on booked loans only.
  #     action: Infer the outcomes of rejected applications.
  #     raised: 2024-03-31            # if not on the day of the run
  # overrides:                        # shown beside the computed result
  #   - check: ks
  #     sample: out-of-time           # without it, every sample
  #     status: pass                  # or warn, fail
  #     reason: Ranking is adequate for this product.
  #     approver: Head of model risk
  #   - check: segments
  #     segment: {channel: broker}    # only this row; for other checks, grade: B or period: 2024-Q3
  #     status: pass
  #     reason: The channel has closed.
  #     approver: Head of model risk
  sign_off:
    - role: Validator
      # name: the signatory's name
      # date: 2025-03-31
      # digest: 3f9a1c0b7e42          # as the draft prints it
      # comment: Subject to the committee's minute.
    - role: Head of model risk

# signature:                          # signs the PDF; needs the `sign` extra
#   pkcs12: signing-key.p12
#   passphrase_env: SIGNING_PASSPHRASE
