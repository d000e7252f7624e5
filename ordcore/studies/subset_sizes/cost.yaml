# The config's `cost` section. The $defs are in workflow/config.schema.yaml.
type: object
additionalProperties: false
required: [datasets, methods, labels, comparisons, prices, measure]
properties:
  datasets: {$ref: "#/$defs/names"}
  methods: {$ref: "#/$defs/names"}
  folds_per_job: {$ref: "#/$defs/count"}
  measure: {$ref: "#/$defs/measure"}
  labels: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/count"}}
  comparisons: {type: array, minItems: 1, uniqueItems: true, items: {type: integer, minimum: 0}}
  prices: {$ref: "#/$defs/positives"}
