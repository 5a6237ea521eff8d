- doc: The two planted markers explain most of the outcome's variance in held-out samples.
  job:
    Table: {class: File, path: test-data/continuous.tsv, filetype: tabular}
    Outcome column: outcome
  outputs:
    Markers:
      asserts:
        - {that: has_text_matching, expression: '\n[12]\tβ-Ala\tyes\t'}
        - {that: has_text_matching, expression: '\n[12]\t5.-AMP .x\tyes\t'}
    Performance:
      asserts:
        - {that: has_text_matching, expression: 'formula\tr2\t0\.[6-9]'}
