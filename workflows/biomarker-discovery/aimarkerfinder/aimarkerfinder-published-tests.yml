- doc: Every step follows the preset, and a planted marker ranks first.
  job:
    Table: {class: File, path: test-data/small.tsv, filetype: tabular}
  outputs:
    Markers:
      asserts:
        - {that: has_text_matching, expression: '\n1\t(β-Ala|5.-AMP .x)\tyes\t'}
    Model:
      asserts:
        - {that: has_json_property_with_text, property: network, text: full}
        - {that: has_json_property_with_text, property: kan_optimiser, text: lbfgs}
        - {that: has_json_property_with_text, property: panel_rule, text: knee}
