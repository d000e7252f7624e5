# The merged config must fit this. `error` is the message where the standard one would be obscure.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: [seed, studies, datasets, methods, comparisons, privileged, amount, cost, entropy, noise, active, votes]
properties:
  seed: {type: integer}
  studies:
    type: array
    minItems: 1
    uniqueItems: true
    items: {enum: [comparisons, privileged, amount, cost, entropy, noise, active, votes]}
  out: {type: string}
  mirror: {type: string}

  comparisons:
    type: object
    additionalProperties: false
    required: [datasets, methods, folds, inner_folds, label_share, group_size, scaling]
    properties:
      datasets: &names {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
      methods: *names
      folds: &folds {type: integer, minimum: 2, maximum: 1000}
      inner_folds: *folds
      label_share: {type: number, exclusiveMinimum: 0, maximum: 1}
      group_size: {type: integer, minimum: 2, maximum: 1000}
      scaling: {enum: [train, all]}
      folds_per_job: &count {type: integer, minimum: 1}

  privileged:
    type: object
    additionalProperties: false
    required: [datasets, methods, trials, inner_folds, grid]
    properties:
      datasets: *names
      methods: *names
      trials: *count
      inner_folds: *folds
      folds_per_job: *count
      grid:
        type: object
        additionalProperties: false
        properties:
          C: &positives {type: array, minItems: 1, uniqueItems: true, items: {type: number, exclusiveMinimum: 0}}
          gamma: *positives
          sigma: *positives
          sigma_star: *positives

  amount:
    type: object
    additionalProperties: false
    required: [datasets, methods, shares, measure]
    properties:
      datasets: *names
      methods: *names
      folds_per_job: *count
      measure: &measure {enum: [mze, mae, c_error, mmae]}
      shares: &shares
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: number, minimum: 0, maximum: 1, error: is not a share from 0 to 1}

  cost:
    type: object
    additionalProperties: false
    required: [datasets, methods, labels, comparisons, prices, measure]
    properties:
      datasets: *names
      methods: *names
      folds_per_job: *count
      measure: *measure
      labels: {type: array, minItems: 1, uniqueItems: true, items: *count}
      comparisons: {type: array, minItems: 1, uniqueItems: true, items: {type: integer, minimum: 0}}
      prices: *positives

  entropy:
    type: object
    additionalProperties: false
    required: [datasets, methods, totals, label_shares, measure]
    properties:
      datasets: *names
      methods: *names
      folds_per_job: *count
      measure: *measure
      totals: *positives
      label_shares: *shares
      label_entropy: {type: [number, "null"], exclusiveMinimum: 0}

  noise:
    type: object
    additionalProperties: false
    required: [datasets, methods, flipped]
    properties: {datasets: *names, methods: *names, folds_per_job: *count, flipped: *shares}

  active:
    type: object
    additionalProperties: false
    required: [datasets, draws, start, batch, rounds, label_cost]
    properties:
      datasets: *names
      folds_per_job: *count
      draws: *count
      rounds: *count
      label_cost: {type: number, exclusiveMinimum: 0}
      start: &questions
        type: object
        additionalProperties: false
        required: [labels, comparisons]
        properties: {labels: *count, comparisons: *count}
      batch: *questions

  votes:
    type: object
    additionalProperties: false
    required: [datasets, methods, labels, held_out, draws, columns]
    properties:
      folder: {type: string}
      datasets:
        type: array
        minItems: 1
        uniqueItems: true
        items: &name
          type: string
          pattern: '^[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}\Z'
          error: cannot be a name. Use up to 64 letters, digits and _ . + -, and begin with a letter or digit
      methods: *names
      folds_per_job: *count
      labels: {type: integer, minimum: 3}
      held_out: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      draws: *count
      columns:
        type: object
        additionalProperties:
          type: object
          additionalProperties: false
          properties:
            id: {type: string}
            target: {type: string}
            order: &order {type: array, minItems: 2, items: {type: [string, number, boolean]}}
            ignore: &columns {type: array, items: {type: string}}
            numeric: *columns
            categorical: *columns
            text: *columns

  datasets:
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      required: [target]
      properties:
        path: {type: string}
        url: {type: string, pattern: '^https?://.+/[^/]+$', error: is not the http or https address of a file}
        sha256: {type: string, pattern: '^[0-9a-fA-F]{64}$', error: is not a SHA-256 hash}
        target: {type: string}
        order: *order
        bins: {type: integer, minimum: 2, maximum: 100}
        ignore: *columns
        numeric: *columns
        categorical: *columns
        text: *columns
        privileged: *columns
        window: *count
        train_rows: {type: integer, minimum: 4}
        folds: *folds
        rolling:
          type: object
          additionalProperties: false
          required: [train, test, trials]
          properties: {train: *count, test: *count, trials: *count}
      allOf:
        - oneOf: [{required: [path]}, {required: [url, sha256]}]
          error: give either `path`, or `url` and `sha256`
        - not: {anyOf: [{required: [order, bins]}, {required: [order, window]}, {required: [bins, window]}]}
          error: give only one of `order`, `bins` and `window`
        - not: {anyOf: [{required: [train_rows, folds]}, {required: [train_rows, window]}, {required: [rolling, folds]}, {required: [privileged, window]}]}
          error: a table takes `train_rows` or `folds`; a series takes `rolling` or `folds`, and no `privileged`
        - dependentRequired: {rolling: [window]}

  methods:
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      required: [estimator]
      properties:
        estimator:
          type: string
          pattern: '^(\w+(\.\w+)*[.:]\w+|.+\.py:\w+)$'
          error: must be like package.module.Class or file.py:Class
        folder: {type: string}
        params: {type: object}
        grid: {type: object, additionalProperties: {type: array, minItems: 1}}
        comparisons: {type: boolean}
        privileged: {type: boolean}
        probabilities: {type: boolean}
        baseline: {type: string}
        paper_tests: {type: boolean}
