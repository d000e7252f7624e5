# What the jobs need under `--sdm conda`. They load ordcore itself from where the run started.
# For a dataset with an encoder, add sentence-transformers>=6 and transformers>=5.27 under pip.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - charset-normalizer>=3.4
  - filelock>=4
  - jinja2>=3.1
  - llvmlite>=0.46
  - matplotlib-base>=3.9
  - numba>=0.63
  - numpy>=2.1
  - openpyxl>=3.1
  - packaging>=24
  - pandas>=2.2
  - pillow>=11.3
  - platformdirs>=4
  - psutil>=5.9
  - pyarrow>=21
  - requests>=2.31
  - ruamel.yaml>=0.18
  - scikit-learn>=1.7
  - scipy>=1.15
  - seaborn-base>=0.13
  - tabulate>=0.9
  - tqdm>=4.66
  - urllib3>=2
  - pip
  - pip:
      - python-calamine>=0.11
