# For conda-forge/staged-recipes.
context:
  version: "0.2.8"

package:
  name: pykan
  version: ${{ version }}

source:
  url: https://files.pythonhosted.org/packages/9b/dc/8f15815b9ffe8d388ff48aa1aa5b700d17d75f19c4d00f78db013d82ad41/pykan-${{ version }}.tar.gz
  sha256: b530b96a9f0584db0a3a80b0425b479613eadce966de96bce8b787b60a8abc73

build:
  number: 0
  noarch: python
  script: python -m pip install . --no-deps --no-build-isolation

requirements:
  host:
    - python ${{ python_min }}.*
    - pip
    - setuptools
  # pykan declares no dependencies. These are the packages that it imports.
  run:
    - python >=${{ python_min }}
    - matplotlib-base
    - numpy
    - pandas
    - pytorch
    - pyyaml
    - scikit-learn
    - sympy
    - tqdm

tests:
  - python:
      imports: [kan]
      pip_check: true

about:
  summary: Kolmogorov-Arnold networks
  homepage: https://github.com/KindXiaoming/pykan
  license: MIT
  license_file: LICENSE
