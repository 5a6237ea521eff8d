# Written by `make workflows` from scripts/build_workflows.py.
class: GalaxyWorkflow
label: AIMarkerFinder, validation in parts
doc: A long validation or a permutation test as many jobs, with the same results as one.
license: MIT
creator:
- class: Organization
  name: The AIMarkerFinder Galaxy suite contributors
inputs:
  Cohort table:
    type: data
    format:
    - tabular
    doc: From AIMarkerFinder prepare.
    position:
      left: 0
      top: 0
  Model:
    type: data
    format:
    - json
    doc: From AIMarkerFinder or AIMarkerFinder classify.
    position:
      left: 0
      top: 150
  Jobs:
    type: int
    default: 5
    min: 2
    max: 1000
    doc: A validation has 15 folds by default, and 5 more for each shuffle of a permutation test.
    position:
      left: 0
      top: 300
  Shuffles:
    type: int
    default: 0
    min: 0
    max: 10000
    doc: For a permutation test. Each takes about as long as one repeat. A p-value of 0.01 needs 99.
    position:
      left: 0
      top: 450
outputs:
  Performance:
    outputSource: merge/performance
  Validation:
    outputSource: merge/validation
steps:
  split:
    doc: Number the jobs.
    tool_id: aimarkerfinder_split
    position:
      left: 300
      top: 450
    in:
      count: Jobs
    out:
      parts:
        hide: true
    state: {}
  validate:
    doc: Cross-validate the whole pipeline.
    tool_id: aimarkerfinder_validate
    position:
      left: 600
      top: 0
    in:
      part: split/parts
      cohort: Cohort table
      model: Model
      advanced|permutations: Shuffles
    out:
      performance:
        hide: true
      markers:
        hide: true
      confusion:
        hide: true
      sizes:
        hide: true
      held_out:
        hide: true
      validation:
        hide: true
    state:
      description: null
      hold_out: subjects
      baselines: preset
      chosen_elsewhere: false
      preset: preset
      condition: always
      advanced:
        device: auto
        folds: 5
        repeats: null
        target_precision: 0.05
  merge:
    doc: Join the jobs' results.
    tool_id: aimarkerfinder_merge
    position:
      left: 900
      top: 450
    in:
      cohort: Cohort table
      model: Model
      parts: validate/validation
    out:
      markers:
        hide: true
      confusion:
        hide: true
      sizes:
        hide: true
      held_out:
        hide: true
    state:
      description: null
