- doc: The example's panel starts with planted markers.
  job:
    Table: {class: File, path: test-data/example.tsv, filetype: tabular}
  outputs:
    Markers:
      asserts:
        - {that: has_text_matching, expression: '\n(\d\tM(082|104|268|381)\tyes\t.*\n){3}'}
    Formula:
      asserts:
        - {that: has_text_matching, expression: 'score\("case"\) = \S+ [+-] \S+\*z1 '}
    Performance:
      asserts:
        - {that: has_text_matching, expression: 'formula\tauc\t(0\.9[5-9]|1\.0)'}
- doc: The workflow maps over a collection. Noise gives an empty panel, and every step still succeeds.
  job:
    Table:
      class: Collection
      collection_type: list
      elements:
        - {class: File, identifier: noise, path: test-data/noise.tsv, filetype: tabular}
        - {class: File, identifier: small, path: test-data/small.tsv, filetype: tabular}
    Class column: class
    Class to detect: case
    Random seed: 7
  outputs:
    Verdict:
      element_tests:
        noise:
          asserts:
            - {that: has_line, line: No markers were found}
        small:
          asserts:
            - {that: has_text, text: markers were selected}
