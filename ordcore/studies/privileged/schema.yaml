# The config's `privileged` section. The $defs are in workflow/config.schema.yaml.
type: object
additionalProperties: false
required: [datasets, methods, trials, inner_folds, grid]
properties:
  datasets: {$ref: "#/$defs/names"}
  methods: {$ref: "#/$defs/names"}
  trials: {$ref: "#/$defs/count"}
  inner_folds: {$ref: "#/$defs/folds"}
  folds_per_job: {$ref: "#/$defs/count"}
  grid:
    type: object
    additionalProperties: false
    properties:
      C: {$ref: "#/$defs/positives"}
      gamma: {$ref: "#/$defs/positives"}
      sigma: {$ref: "#/$defs/positives"}
      sigma_star: {$ref: "#/$defs/positives"}
