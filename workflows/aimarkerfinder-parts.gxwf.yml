# Written by `make workflows` from scripts/build_workflows.py.
class: GalaxyWorkflow
label: AIMarkerFinder, validation in parts
doc: A long validation or a permutation test as many jobs, with the same results as one.
license: MIT
release: 0.3.0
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
    doc: From AIMarkerFinder, classify or validate.
    position:
      left: 0
      top: 150
  Jobs:
    type: int
    default: 5
    min: 2
    max: 1000
    doc: A validation has 15 folds by default, and 5 more for each permutation.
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
  Report:
    outputSource: report/pdf
  Workbook:
    outputSource: report/workbook
  Figures:
    outputSource: report/figures
  All features:
    outputSource: report/features
  Performance:
    outputSource: merge/performance
  Validated model:
    outputSource: merge/validated_model
  Report (HTML):
    outputSource: report/html
  Verdict:
    outputSource: report/verdict
  Markers by class:
    outputSource: report/by_class
  ROC curve:
    outputSource: report/roc
  Verdict overview:
    outputSource: report/overview_verdict
  Marker overview:
    outputSource: report/overview_markers
  Formula overview:
    outputSource: report/overview_formula
  Validation:
    outputSource: merge/validation
  Cohort table:
    outputSource: show cohort/output
steps:
  split:
    doc: Number the jobs.
    tool_id: aimarkerfinder_split
    tool_version: 0.3.0+galaxy0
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
    tool_version: 0.3.0+galaxy0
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
      validated_model:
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
    tool_version: 0.3.0+galaxy0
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
      validation:
        hide: true
    state:
      description: null
  report:
    doc: Write the report.
    tool_id: aimarkerfinder_report
    tool_version: 0.3.0+galaxy0
    position:
      left: 1200
      top: 0
    in:
      cohort: Cohort table
      model: Model
      validation: merge/validation
    out:
      overview_verdict:
        hide: true
      overview_markers:
        hide: true
      overview_formula:
        hide: true
      verdict:
        hide: true
      by_class:
        hide: true
      roc:
        hide: true
      html:
        hide: true
    state:
      autoencoder: null
      description: null
  list cohort:
    doc: List the cohort table with the report, so that the next step follows both.
    tool_id: __BUILD_LIST__
    tool_version: 1.2.0
    position:
      left: 1500
      top: 0
    in:
      datasets_0|input: Cohort table
      datasets_1|input: report/pdf
    out:
      output:
        hide: true
    state:
      datasets:
      - id_cond:
          id_select: identifier
      - id_cond:
          id_select: idx
  show cohort:
    doc: Make the cohort table the newest dataset, which the next form proposes.
    tool_id: __EXTRACT_DATASET__
    tool_version: 1.0.2
    position:
      left: 1800
      top: 0
    in:
      input: list cohort/output
    state:
      which:
        which_dataset: first
report:
  markdown: |
    ## Verdict

    ```galaxy
    history_dataset_as_table(output="Verdict overview", show_column_headers=false, compact=true)
    ```

    ```galaxy
    history_dataset_link(output="Report", label="Download the full report (PDF)")
    ```

    ## Markers

    ```galaxy
    history_dataset_as_table(output="Marker overview", show_column_headers=false, compact=true)
    ```

    ## Formula

    ```galaxy
    history_dataset_as_table(output="Formula overview", show_column_headers=false, compact=true)
    ```

    ## Performance on held-out samples

    ```galaxy
    history_dataset_as_image(output="ROC curve")
    ```
