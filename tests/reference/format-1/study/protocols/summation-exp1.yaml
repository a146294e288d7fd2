blank_s: 0.15
correct_s: 0.02
design: designs/summation-exp1.csv
groups:
  extra:
    controls:
    - 0
    - 3
    shades:
      B: grey
      D: grey
      Y: grey
    summands:
    - 7
    - 13
  extra2:
    controls:
    - 0
    - 3
    shades:
      B: grey
      D: grey
      X: light
      Y: light
    summands:
    - 7
    - 13
  intra:
    controls:
    - 0
    - 3
    summands:
    - 7
    - 13
incorrect_s: 0.04
outcome_s: 0.02
scale_max: 35
texts: texts.yaml
