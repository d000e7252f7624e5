# The config's `entropy` section. The $defs are in workflow/config.schema.yaml.
type: object
additionalProperties: false
required: [datasets, methods, totals, label_shares, measure]
properties:
  datasets: {$ref: "#/$defs/names"}
  methods: {$ref: "#/$defs/names"}
  folds_per_job: {$ref: "#/$defs/count"}
  measure: {$ref: "#/$defs/measure"}
  totals: {$ref: "#/$defs/positives"}
  label_shares: {$ref: "#/$defs/shares"}
  label_entropy: {type: [number, "null"], exclusiveMinimum: 0}
