# The jobs' packages under `--sdm conda`. sgmlvq itself comes from where the workflow lies.
channels:
  - conda-forge
dependencies:
  - python=3.13
  - annotated-types=0.8
  - charset-normalizer=3.5
  - filelock=4.2.0
  - jinja2=3.1.6
  - joblib=1.6.0
  - matplotlib-base=3.11.2
  - numba=0.67.0
  - numpy=2.5
  - pandas=3.0.6
  - pooch=1.9
  - psutil=7.2
  - pydantic=2.13
  - python-calamine=0.6.1
  - pyyaml=6.0.3
  - scikit-learn=1.9.1
  - scipy=1.18.1
  - xopen=2.1.0
  - tabulate=0.10
  - threadpoolctl=3.7.0
variables:
  PYTHONNOUSERSITE: "1" # else what `pip install --user` put there comes first
