# The config's `active` section. The $defs are in workflow/config.schema.yaml.
type: object
additionalProperties: false
required: [datasets, draws, start, batch, rounds, label_cost]
properties:
  datasets: {$ref: "#/$defs/names"}
  folds_per_job: {$ref: "#/$defs/count"}
  draws: {$ref: "#/$defs/count"}
  rounds: {$ref: "#/$defs/count"}
  label_cost: {type: number, exclusiveMinimum: 0}
  start: &questions
    type: object
    additionalProperties: false
    required: [labels, comparisons]
    properties: {labels: {$ref: "#/$defs/count"}, comparisons: {$ref: "#/$defs/count"}}
  batch: *questions
