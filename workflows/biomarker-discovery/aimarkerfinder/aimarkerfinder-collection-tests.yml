- doc: Count files take their sample names from the elements, and give the planted gene.
  job:
    Tables:
      class: Collection
      collection_type: list
      elements:
        - {class: File, identifier: S01, path: test-data/counts/S01.tabular, filetype: tabular}
        - {class: File, identifier: S02, path: test-data/counts/S02.tabular, filetype: tabular}
        - {class: File, identifier: S03, path: test-data/counts/S03.tabular, filetype: tabular}
        - {class: File, identifier: S04, path: test-data/counts/S04.tabular, filetype: tabular}
        - {class: File, identifier: S05, path: test-data/counts/S05.tabular, filetype: tabular}
        - {class: File, identifier: S06, path: test-data/counts/S06.tabular, filetype: tabular}
        - {class: File, identifier: S07, path: test-data/counts/S07.tabular, filetype: tabular}
        - {class: File, identifier: S08, path: test-data/counts/S08.tabular, filetype: tabular}
        - {class: File, identifier: S09, path: test-data/counts/S09.tabular, filetype: tabular}
        - {class: File, identifier: S10, path: test-data/counts/S10.tabular, filetype: tabular}
        - {class: File, identifier: S11, path: test-data/counts/S11.tabular, filetype: tabular}
        - {class: File, identifier: S12, path: test-data/counts/S12.tabular, filetype: tabular}
    Sample sheet: {class: File, path: test-data/counts/samples.tsv, filetype: tabular}
  outputs:
    Markers:
      asserts:
        - {that: has_text_matching, expression: '\n1\tGENE1\tyes\t'}
- doc: Layers take their names from the elements, and each gives a marker.
  job:
    Tables:
      class: Collection
      collection_type: list
      elements:
        - {class: File, identifier: metabolites, path: test-data/w4m_matrix.tsv, filetype: tabular}
        - {class: File, identifier: proteins, path: test-data/proteins.tsv, filetype: tabular}
    Sample sheet: {class: File, path: test-data/w4m_samples.csv, filetype: csv}
    Class column: status
  outputs:
    Markers:
      asserts:
        - {that: has_text_matching, expression: '\tproteins:CRP\tyes\t'}
        - {that: has_text_matching, expression: '\tmetabolites:(β-Ala|5.-AMP .x)\tyes\t'}
