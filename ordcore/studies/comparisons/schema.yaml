# The config's `comparisons` section. The $defs are in workflow/config.schema.yaml.
type: object
additionalProperties: false
required: [datasets, methods, folds, inner_folds, label_share, group_size, scaling]
properties:
  datasets: {$ref: "#/$defs/names"}
  methods: {$ref: "#/$defs/names"}
  folds: {$ref: "#/$defs/folds"}
  inner_folds: {$ref: "#/$defs/folds"}
  label_share: {type: number, exclusiveMinimum: 0, maximum: 1}
  group_size: {type: integer, minimum: 2, maximum: 1000}
  scaling: {enum: [train, all]}
  folds_per_job: {$ref: "#/$defs/count"}
