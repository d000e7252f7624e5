# The config's `comparisons` section. The $defs are in workflow/config.schema.yaml.
type: object
additionalProperties: false
required: [datasets, methods, folds, inner_folds, label_share, group_size, scaling]
properties:
  datasets: {$ref: "#/$defs/names"}
  methods: {$ref: "#/$defs/names"}
  folds: {$ref: "#/$defs/folds"}
  inner_folds: {$ref: "#/$defs/folds"}
  repeats: {type: integer, minimum: 1, maximum: 1000}
  label_share:
    type: [number, array]
    exclusiveMinimum: 0
    maximum: 1
    minItems: 1
    uniqueItems: true
    items: {type: number, exclusiveMinimum: 0, maximum: 1}
  pairs:
    type: object
    additionalProperties: false
    properties:
      sampler:
        type: string
        pattern: '^(groups|random|adjacent|.+\.py:\w+)$'
        error: is not groups, random, adjacent or file.py:function
      count: {$ref: "#/$defs/count"}
      ties: {enum: [keep, drop]}
  measures: {$ref: "#/$defs/names"}
  tune_on: {type: string}
  focus: {type: string}
  rope: {type: number, exclusiveMinimum: 0}
  reference: {type: string}
  group_size: {type: integer, minimum: 2, maximum: 1000}
  scaling: {enum: [train, all]}
  folds_per_job: {$ref: "#/$defs/count"}
