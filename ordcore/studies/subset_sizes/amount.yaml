# The config's `amount` section. The $defs are in workflow/config.schema.yaml.
type: object
additionalProperties: false
required: [datasets, methods, shares, measure]
properties:
  datasets: {$ref: "#/$defs/names"}
  methods: {$ref: "#/$defs/names"}
  folds_per_job: {$ref: "#/$defs/count"}
  measure: {$ref: "#/$defs/measure"}
  shares: {$ref: "#/$defs/shares"}
