# For conda-forge/staged-recipes, after pykan. For the submission, give the release's `url` and `sha256` as the source.
package:
  name: aimarkerfinder
  version: "0.3.0"

source:
  path: ../..

build:
  number: 0
  noarch: python
  # The package asks for the Python that it is developed on. `make test-conda` tests it on the one below.
  script: python -m pip install . --no-deps --no-build-isolation --ignore-requires-python
  python:
    entry_points:
      - aimarkerfinder = aimarkerfinder.cli:main

requirements:
  host:
    - python 3.13.*
    - hatchling
    - pip
  run:
    - python >=3.13
    - anndata >=0.13
    - biom-format >=2.1.17
    - charset-normalizer >=3.4
    - font-ttf-noto-cjk
    - h5py >=3.16
    - imbalanced-learn >=0.14.1
    - jinja2 >=3.1
    - joblib >=1.4
    - matplotlib-base >=3.9
    - msgspec >=0.19
    - numpy >=2.0
    - pandas >=3.0
    - piecewise-regression >=1.1.2
    - psutil >=6
    - pyarrow >=25
    - pykan >=0.2.8
    - python-calamine >=0.6.1
    - pytorch >=2.13
    - pyyaml >=6
    - safetensors >=0.7
    - scikit-learn >=1.8
    - scipy >=1.13
    - sympy >=1.13
    - threadpoolctl >=3.5
    - tqdm >=4.66
    - typst-py >=0.15
    - xlsxwriter >=3.2

tests:
  - script:
      - aimarkerfinder run test-data/small.tsv --repeats 1 --out results
      - grep -q "markers were selected" results/verdict.txt
    files:
      source: [test-data/small.tsv]

about:
  summary: A few biomarkers and a readable formula from an omics table
  license: MIT
  license_file: LICENSE
