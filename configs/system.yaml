# yaml-language-server: $schema=schema.json
#
# One paper for a rating system, on the synthetic data of `validator demo` and its --type lgd and --type ccf.
model:
  name: Retail rating system
  id: RS-DEMO
  owner: Retail credit risk
  purpose: PD, LGD and CCF for regulatory capital (synthetic data)
  tier: 1
  next_review: 2027-03-31

parts:
  PD: commented.yaml
  LGD: lgd.yaml
  CCF: ../demo-ccf/config.yaml

report: {classification: Internal, annex: ecb}

review:
  period: "2024"
  prepared_by: Model validation
  opinion:
    rating: Approved with conditions
    conditions: [Hold an overlay on loans from brokers until their PD is recalibrated]
    valid_until: 2027-03-31
  findings:
    PD/SEG-LEVEL-A946: {owner: Retail credit risk, due: 2026-06-30, response: Agreed. An overlay applies from January.}
    MV-1:
      title: The parts were estimated under different definitions of default
      severity: medium
      evidence: The PD counts a default from 90 days past due, and the LGD's recoveries start at termination.
      action: Estimate the LGD again on every default that the PD counts, with those that were cured.
      owner: Retail credit risk
      due: 2026-12-31
