# The field's standard methods, beside ours. They need the extra: pip install ".[baselines]"
# Add --preset paper for all 19 datasets.
studies: [comparisons]

comparisons:
  methods: [DMLNN, DMLNN-R, POM, POM-R, SVLOR, SVLOR-R, SVOREX, SVOREX-R, SVORIM, SVORIM-R, LDLOR, LDLOR-R, FUSION,
            DECOMP, KDLOR, ORBOOST, NNOP, GB-ALL]

methods:
  # Frank and Hall's decomposition: a logistic regression for each "is it above this grade?"
  DECOMP:
    estimator: skordinal.classifiers.OrdinalDecomposition
    paper_tests: false
  # Kernel discriminant learning, with the RBF kernel.
  KDLOR:
    estimator: skordinal.classifiers.KDLOR
    grid: {gamma: [0.0003, 0.003, 0.03, 0.3, 3], u: [0.00001, 0.0001, 0.001, 0.01, 0.1, 1]}
    paper_tests: false
  # A thresholded ensemble of boosted stumps.
  ORBOOST:
    estimator: skordinal.classifiers.ORBoost
    grid: {n_estimators: [30, 200]}
    paper_tests: false
  # A neural network with an output for each "is it above this grade?"
  NNOP:
    estimator: skordinal.classifiers.NNOP
    params: {n_hidden: 10, max_iter: 3000}
    grid: {alpha: [0.01, 0.1, 1]}
    paper_tests: false
  # The mark to reach: gradient boosting on every training row's grade, rounded.
  GB-ALL:
    estimator: sklearn.ensemble.HistGradientBoostingRegressor
    all_labels: true
