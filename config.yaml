# The default studies, on bundled data. Your own config overrides this one key by key: lists are
# replaced whole, and null removes a key. docs/configuration.md lists every key.
seed: 0
studies: [comparisons, privileged, amount, cost, entropy]  # and: noise, active, votes

comparisons:
  datasets: [BS, SW, LE, HO5, HO10]
  methods: [DMLNN, DMLNN-R, POM, POM-R, SVLOR, SVLOR-R, SVOREX, SVOREX-R, SVORIM, SVORIM-R, LDLOR, LDLOR-R, FUSION]
  folds: 10
  inner_folds: 3     # for tuning, among the labelled rows
  label_share: 0.05  # of the training rows keep their grade
  group_size: 10     # the others give every pair within groups of this size
  scaling: train     # from each fold's training rows; `all` is the paper's, from the whole dataset
  # docs/protocols.md adds measures, tune_on, repeats and pairs. docs/tables.md adds focus, rope and reference.

privileged:
  datasets: [machine_cpu, simulated_noise]
  methods: [SVORIM, SVORIM+]  # the first is the baseline; SVORIM has the RBF kernel here
  trials: 10                  # random splits of a table that has `train_rows`
  inner_folds: 5
  # The part of the paper's grid that holds every point its tuning picks on machine_cpu.
  grid: {C: [1, 10, 100], gamma: [0.1, 1, 10, 100], sigma: [1, 10], sigma_star: [0.01, 0.1, 1]}

# These three use the folds, labels and pairs of `comparisons`. `measure` is what their figures show.
amount:
  datasets: [BS]
  methods: [DMLNN, DMLNN-R, LDLOR, LDLOR-R]
  shares: [0, 0.02, 0.1, 0.4, 1]  # of a fold's comparisons
  measure: c_error

cost:
  datasets: [SW]
  methods: [DMLNN, DMLNN-R]
  labels: [15, 25, 35, 45]
  comparisons: [0, 250, 500, 750, 1000]
  prices: [1, 0.01, 0.0001]  # of a comparison, in labels
  measure: c_error

entropy:
  datasets: [SW]
  methods: [DMLNN-R]
  totals: [30, 45, 60, 75]     # bits
  label_shares: [0.2, 0.6, 1]  # of those bits
  measure: c_error

noise:
  datasets: [BS, HO5]
  methods: [FUSION, POM-R]
  flipped: [0, 0.2, 0.5]  # shares of the simulated votes

active:
  datasets: [BS, HO5]
  draws: 3
  start: {labels: 10, comparisons: 50}  # at random, in both arms
  batch: {labels: 5, comparisons: 100}
  rounds: 7
  label_cost: 10                        # in comparisons

# Real votes. Add `folder`, which holds NAME_items.csv and NAME_pairs.csv for each dataset. The
# `votes` preset names three that are downloaded.
votes:
  datasets: [movie_reviews, argquality]
  methods: [FUSION, POM-R, BT]  # BT is the baseline
  labels: 30
  labels_for: {}  # another number for some datasets
  held_out: 0.25  # of the items, with their votes
  thin: []        # also fit with only this many random votes for each item, such as [2]
  draws: 20
  columns:        # `id` is item and `target` is target, unless stated
    movie_reviews: {text: [text]}
    argquality: {ignore: [topic, text]}

# Additions to the catalogue, such as
#   mine: {path: mine.csv, target: grade, order: [poor, fair, good]}
datasets: {}

# Additions to the built-in methods, which ordcore/models/registry.py lists with their grids, and
# changes to them. Any scikit-learn estimator can join, such as
#   forest: {estimator: sklearn.ensemble.RandomForestClassifier, grid: {max_depth: [3, 8]}}
#   POM: {grid: {lam: [0.1, 1, 10]}}
methods: {}
