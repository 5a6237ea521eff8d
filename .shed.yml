name: aimarkerfinder
owner: aimarkerfinder
description: A few biomarkers and a readable formula from an omics table
long_description: |
  Selects a small panel of markers with noise augmentation, attention autoencoders and a random forest, and classifies
  samples on it with a formula, a Kolmogorov-Arnold network, a forest and a tree.
type: unrestricted
categories:
  - Statistics
  - Metabolomics
  - Proteomics
  - Transcriptomics
include:
  - {source: tools/*.xml, strip_components: 1}
  - {source: scripts/aimarkerfinder/**, strip_components: 1}
  # From `make tools/wheels`.
  - {source: tools/wheels/*, strip_components: 1}
  - test-data/**
  - README.md
  - LICENSE
exclude:
  - "**/__pycache__/**"
