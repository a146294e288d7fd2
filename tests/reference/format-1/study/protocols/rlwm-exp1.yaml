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
early_stop:
  after_blocks:
  - 4
  - 8
  below: 0.3333
exclude_below: null
learning:
  blocks_per_cell: 1
  closing_blocks: 0
  conditions:
  - standard
  - text
  - variants
  deadline_s: 0.6
  feedback_s: 0.05
  filler_condition: standard
  filler_set_size: 3
  fixation_s: 0.05
  keys:
  - j
  - k
  - l
  practice_blocks: 0
  presentations: 2
  set_sizes:
  - 3
payment:
  base: 0.5
  per_correct: 0.002
  per_minute: 0.04
pictures: null
texts: texts.yaml
