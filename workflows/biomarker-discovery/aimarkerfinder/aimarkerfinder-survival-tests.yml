- doc: The two planted markers rank the held-out survival times.
  job:
    Table: {class: File, path: test-data/survival.tsv, filetype: tabular}
    Time column: time
    Event column: event
  outputs:
    Markers:
      asserts:
        - {that: has_text_matching, expression: '\n[12]\tβ-Ala\tyes\t'}
        - {that: has_text_matching, expression: '\n[12]\t5.-AMP .x\tyes\t'}
    Performance:
      asserts:
        - {that: has_text_matching, expression: 'formula\tconcordance\t0\.[7-9]'}
