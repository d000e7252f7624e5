# The config's `noise` section. The $defs are in workflow/config.schema.yaml.
type: object
additionalProperties: false
required: [datasets, methods, flipped]
properties:
  datasets: {$ref: "#/$defs/names"}
  methods: {$ref: "#/$defs/names"}
  folds_per_job: {$ref: "#/$defs/count"}
  flipped: {$ref: "#/$defs/shares"}
