# The one conda-forge set in which torch, PyG, torch-scatter and torch-sparse match.
name: geea_pyg
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch=2.8.*=cpu*
  - pytorch_geometric=2.7
  - pytorch_scatter
  - pytorch_sparse
  - networkx
  - scipy
  - pandas
  - pytest
  - rdflib
  - pip
  - pip:
      - -e .
