categories:
- fruit
- vegetables
- farm animals
- wild animals
- sea animals
- birds
- bugs
- vehicles
- instruments
- sweets
- meals
- buildings
- plants
- electronics
learning:
  blocks_per_cell: 1
  closing_blocks: 0
  conditions:
  - standard
  - text
  deadline_s: 1.5
  feedback_s: 0.05
  filler_condition: standard
  filler_set_size: 3
  fixation_s: 0.05
  keys:
  - j
  - k
  - l
  practice_blocks: 0
  presentations: 6
  set_sizes:
  - 2
  - 4
nback:
  deadline_s: 1.0
  interval_s: 1.1
  key: space
  letter_s: 0.1
  letters: BCDFGHJKLMNPRSTVXZ
  levels:
  - 2
  scored_trials: 4
  target_share: 0.3
pictures: null
test:
  deadline_s: 1.5
  fixation_s: 0.05
  passes: 1
texts: texts.yaml
