# Written by `make workflows` from scripts/build_workflows.py.
class: GalaxyWorkflow
label: AIMarkerFinder, continuous outcome
doc: From a table with a measured value per sample to a few markers, a formula, and its held-out R².
license: MIT
release: 0.3.0
creator:
- class: Organization
  name: The AIMarkerFinder Galaxy suite contributors
inputs:
  Table:
    type: data
    format:
    - tabular
    - csv
    - tsv
    - txt
    - xlsx
    - xls
    - excel.xls
    - tabular.gz
    - gz
    - zip
    - parquet
    - h5ad
    - biom1
    - biom2
    - qza
    doc: Your measurements, with the samples in rows or in columns, as your software or spreadsheet saved them.
    position:
      left: 0
      top: 0
  Sample sheet:
    type: data
    format:
    - tabular
    - csv
    - tsv
    - txt
    - xlsx
    - xls
    - excel.xls
    - tabular.gz
    - gz
    - zip
    - parquet
    - h5ad
    - biom1
    - biom2
    - qza
    optional: true
    doc: 'Needed if the table doesn''t hold the outcome: a row per sample, with its name and its class or other outcome.'
    position:
      left: 0
      top: 150
  Outcome column:
    type: text
    doc: The heading of the value to predict.
    position:
      left: 0
      top: 300
  Subject column:
    type: text
    optional: true
    doc: Its heading, if one patient, animal or culture gave several samples. Empty looks for it; 'none' says that all samples
      are independent; 'detected' accepts the groups that a job asked about.
    position:
      left: 0
      top: 450
  Batch column:
    type: text
    optional: true
    doc: The heading of the runs, plates or sites. Empty looks for it; 'none' says that there are no batches.
    position:
      left: 0
      top: 600
  Run order column:
    type: text
    optional: true
    doc: The heading of the injection or run order, to adjust for drift. Empty looks for it; 'none' makes no adjustment.
    position:
      left: 0
      top: 750
  Covariates:
    type: text
    optional: true
    doc: 'Their headings, with commas between them, such as: age, sex. Markers are then chosen for what they add beyond these.'
    position:
      left: 0
      top: 900
  Always include:
    type: text
    optional: true
    doc: Features, or columns such as age or grade, that are always in the model, with commas between them. The other markers
      are chosen for what they add.
    position:
      left: 0
      top: 1050
  Leave out:
    type: text
    optional: true
    doc: Samples, features or columns, with commas between them.
    position:
      left: 0
      top: 1200
  Keep:
    type: text
    optional: true
    doc: Samples or features that would be left out, with commas between them.
    position:
      left: 0
      top: 1350
  Leave out unmatched samples:
    type: boolean
    default: false
    doc: Otherwise a sample that the sheet lacks stops the job.
    position:
      left: 0
      top: 1500
  Feature annotations:
    type: data
    format:
    - tabular
    - csv
    - tsv
    - txt
    - xlsx
    - xls
    - excel.xls
    - tabular.gz
    - gz
    - zip
    - parquet
    - h5ad
    - biom1
    - biom2
    - qza
    optional: true
    doc: A row per feature, such as W4M's variableMetadata. Its columns are shown beside the markers.
    position:
      left: 0
      top: 1650
  Samples are in:
    type: text
    default: auto
    restrictOnConnections: true
    doc: Samples are in
    position:
      left: 0
      top: 1800
  Sample name column:
    type: text
    optional: true
    doc: Sample name column
    position:
      left: 0
      top: 1950
  Feature name column:
    type: text
    optional: true
    doc: Feature name column
    position:
      left: 0
      top: 2100
  Worksheet with the measurements:
    type: text
    optional: true
    doc: Worksheet with the measurements
    position:
      left: 0
      top: 2250
  Decimal mark:
    type: text
    default: auto
    restrictOnConnections: true
    doc: Decimal mark
    position:
      left: 0
      top: 2400
  A zero means:
    type: text
    default: auto
    restrictOnConnections: true
    doc: A zero means
    position:
      left: 0
      top: 2550
  Codes for missing values:
    type: text
    optional: true
    doc: In the outcome and the covariates, such as -999, with commas between them. 'none' says that such numbers are real
      values.
    position:
      left: 0
      top: 2700
  Normalisation:
    type: text
    default: preset
    restrictOnConnections: true
    doc: Corrects each sample for its sequencing depth or dilution.
    position:
      left: 0
      top: 2850
  Take logarithms:
    type: text
    default: preset
    restrictOnConnections: true
    doc: Raw intensities and concentrations need them; logged or scaled values don't.
    position:
      left: 0
      top: 3000
  Most markers:
    type: int
    default: 10
    min: 1
    max: 100
    doc: The panel is smaller if the evidence supports fewer.
    position:
      left: 0
      top: 3150
  Random seed:
    type: int
    default: 0
    min: 0
    max: 2147483647
    doc: The same table and seed give the same result.
    position:
      left: 0
      top: 3300
outputs:
  Report:
    outputSource: report/pdf
  Workbook:
    outputSource: report/workbook
  Figures:
    outputSource: report/figures
  What was read:
    outputSource: prepare/summary
  Markers:
    outputSource: validate/markers
  All features:
    outputSource: report/features
  Performance:
    outputSource: validate/performance
  Formula:
    outputSource: classify/formula
  Tree rules:
    outputSource: classify/rules
  Model:
    outputSource: validate/validated_model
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
  Cohort table:
    outputSource: show cohort/output
steps:
  prepare:
    doc: Read the table.
    tool_id: aimarkerfinder_prepare
    tool_version: 0.3.0+galaxy0
    position:
      left: 300
      top: 450
    in:
      table: Table
      samples: Sample sheet
      outcome|outcome_column: Outcome column
      subject_column: Subject column
      design|batch_column: Batch column
      design|order_column: Run order column
      design|covariates: Covariates
      design|include: Always include
      more|exclude: Leave out
      more|keep: Keep
      more|drop_unmatched: Leave out unmatched samples
      more|annotations: Feature annotations
      layout|samples_in: Samples are in
      layout|sample_column: Sample name column
      layout|feature_column: Feature name column
      layout|worksheet: Worksheet with the measurements
      layout|decimal: Decimal mark
      layout|zeros: A zero means
      layout|missing_values: Codes for missing values
    out:
      cohort:
        hide: true
      description:
        hide: true
    state:
      outcome:
        outcome_type: continuous
      class_column: null
      class_pick: null
      subject_pick: null
      design: {}
      quality:
        qc_variation: null
        blank_ratio: null
      more:
        classes: null
        rank: auto
      layout:
        samples_worksheet: null
        date_order: auto
  augment:
    doc: 'Preprocess, balance and add noise. The red connection has no data: it waits for prepare to succeed.'
    tool_id: aimarkerfinder_augment
    tool_version: 0.3.0+galaxy0
    position:
      left: 600
      top: 0
    in:
      cohort: prepare/cohort
      description: prepare/description
      $step: prepare
      normalise: Normalisation
      log: Take logarithms
      include: Always include
      seed: Random seed
    out:
      training_set:
        hide: true
      noisy_rows:
        hide: true
    state:
      preset: robust
      fill: auto
      write_noisy_rows: false
      advanced:
        kind: auto
        least_detected: null
        pairing: preset
        scaling: preset
        clip: 2.5
        noise: null
        least_rows: 3000
  train:
    doc: Train the attention autoencoders.
    tool_id: aimarkerfinder_train
    tool_version: 0.3.0+galaxy0
    position:
      left: 900
      top: 450
    in:
      training_set: augment/training_set
    out:
      autoencoder:
        hide: true
      attention:
        hide: true
      embeddings:
        hide: true
      variance:
        hide: true
      loss:
        hide: true
    state:
      preset: preset
      advanced:
        device: auto
        network: preset
        steps: null
        batch_size: null
        learning_rate: null
        reconstruction_weight: null
        class_weight: null
        screened_features: null
        members: 32
        hidden_width: 2
        subject_share: 0.5
        weight_penalty: 0.03
        latent_variance: 0.99
        dropout: 0.2
        r2_weight: 0.1
        validation_share: 0.3
        stop_tolerance: 0.005
        stop_patience: 100
        precision: auto
  select:
    doc: Select the markers.
    tool_id: aimarkerfinder_select
    tool_version: 0.3.0+galaxy0
    position:
      left: 1200
      top: 0
    in:
      training_set: augment/training_set
      autoencoder: train/autoencoder
      description: prepare/description
      panel_size: Most markers
    out:
      panel:
        hide: true
      markers:
        hide: true
      variable_metadata:
        hide: true
      data_matrix:
        hide: true
    state:
      panel_rule: preset
      w4m: false
      preset: preset
      advanced:
        device: auto
        panels: 1
        significance: 0.05
        attention_cut: preset
        rounds: null
        candidates: 30
        scoring_trees: null
        least_candidates: 8
        least_score: 1.0
        largest_alpha: 2.0
  classify:
    doc: Fit the formula, the KAN, the forest and the tree.
    tool_id: aimarkerfinder_classify
    tool_version: 0.3.0+galaxy0
    position:
      left: 1500
      top: 450
    in:
      cohort: prepare/cohort
      description: prepare/description
      markers|panel: select/panel
    out:
      model:
        hide: true
    state:
      markers:
        source: panel
      positive_class: null
      prevalence: 0.0
      threshold: 0.0
      cutoff:
        target: none
      survival:
        horizon: 0.0
      preset: preset
      advanced:
        device: auto
        tuning: preset
        forest_trees: null
        tree_depth: null
        grid_forest_depth: 13
        grid_tree_split: 10
        grid_tree_leaves: 25
        grid_tree_seeds: 10
        kan_optimiser: preset
        kan_restarts: null
        kan_steps: null
        kan_intervals: 5
        kan_degree: 3
        kan_reach: null
        kan_base_mean: null
        kan_base_spread: null
        kan_noise: 0.3
        kan_roughness: null
        kan_sparsity: null
  validate:
    doc: Cross-validate the whole pipeline.
    tool_id: aimarkerfinder_validate
    tool_version: 0.3.0+galaxy0
    position:
      left: 1800
      top: 0
    in:
      cohort: prepare/cohort
      description: prepare/description
      model: classify/model
    out:
      confusion:
        hide: true
      sizes:
        hide: true
      held_out:
        hide: true
      validation:
        hide: true
    state:
      hold_out: subjects
      baselines: preset
      chosen_elsewhere: false
      part: null
      preset: preset
      condition: always
      advanced:
        device: auto
        folds: 5
        repeats: null
        permutations: 0
        target_precision: 0.05
  report:
    doc: Write the report.
    tool_id: aimarkerfinder_report
    tool_version: 0.3.0+galaxy0
    position:
      left: 2100
      top: 450
    in:
      cohort: prepare/cohort
      description: prepare/description
      model: classify/model
      validation: validate/validation
      autoencoder: train/autoencoder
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
    state: {}
  list cohort:
    doc: List the cohort table with the report, so that the next step follows both.
    tool_id: __BUILD_LIST__
    tool_version: 1.2.0
    position:
      left: 2400
      top: 0
    in:
      datasets_0|input: prepare/cohort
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
      left: 2700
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

    ```galaxy
    history_dataset_link(output="Formula", label="Download the whole formula")
    ```

    ## Performance on held-out samples

    ```galaxy
    history_dataset_as_image(output="ROC curve")
    ```

    ## What was read

    ```galaxy
    history_dataset_link(output="What was read", label="Download the summary of the table")
    ```
