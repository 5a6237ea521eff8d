# Written by `make workflows` from scripts/build_workflows.py.
version: 1.2
workflows:
- name: aimarkerfinder
  subclass: Galaxy
  publish: true
  primaryDescriptorPath: /aimarkerfinder.ga
  testParameterFiles:
  - /aimarkerfinder-tests.yml
  authors:
  - name: The AIMarkerFinder Galaxy suite contributors
- name: aimarkerfinder-collection
  subclass: Galaxy
  publish: true
  primaryDescriptorPath: /aimarkerfinder-collection.ga
  testParameterFiles:
  - /aimarkerfinder-collection-tests.yml
  authors:
  - name: The AIMarkerFinder Galaxy suite contributors
- name: aimarkerfinder-continuous
  subclass: Galaxy
  publish: true
  primaryDescriptorPath: /aimarkerfinder-continuous.ga
  testParameterFiles:
  - /aimarkerfinder-continuous-tests.yml
  authors:
  - name: The AIMarkerFinder Galaxy suite contributors
- name: aimarkerfinder-survival
  subclass: Galaxy
  publish: true
  primaryDescriptorPath: /aimarkerfinder-survival.ga
  testParameterFiles:
  - /aimarkerfinder-survival-tests.yml
  authors:
  - name: The AIMarkerFinder Galaxy suite contributors
- name: aimarkerfinder-published
  subclass: Galaxy
  publish: true
  primaryDescriptorPath: /aimarkerfinder-published.ga
  testParameterFiles:
  - /aimarkerfinder-published-tests.yml
  authors:
  - name: The AIMarkerFinder Galaxy suite contributors
- name: aimarkerfinder-parts
  subclass: Galaxy
  publish: true
  primaryDescriptorPath: /aimarkerfinder-parts.ga
  testParameterFiles:
  - /aimarkerfinder-parts-tests.yml
  authors:
  - name: The AIMarkerFinder Galaxy suite contributors
