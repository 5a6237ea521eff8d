- doc: Two jobs share the folds and a shuffle, which the true classes beat.
  job:
    Cohort table: {class: File, path: test-data/small.tsv, filetype: tabular}
    Model: {class: File, path: test-data/small_model.json, filetype: json}
    Jobs: 2
    Shuffles: 1
  outputs:
    Performance:
      asserts:
        - {that: has_text, text: "formula\tpermutation_p\t0.5\t"}
