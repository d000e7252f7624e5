# The config's `votes` section. The $defs are in workflow/config.schema.yaml.
type: object
additionalProperties: false
required: [datasets, methods, labels, held_out, draws, columns]
properties:
  folder: {type: string}
  datasets:
    type: array
    minItems: 1
    uniqueItems: true
    items: {$ref: "#/$defs/name"}
  methods: {$ref: "#/$defs/names"}
  folds_per_job: {$ref: "#/$defs/count"}
  labels: {type: integer, minimum: 3}
  labels_for:
    type: object
    additionalProperties: {type: integer, minimum: 3}
  thin:
    type: array
    uniqueItems: true
    items: {type: number, exclusiveMinimum: 0, maximum: 1000000}
  held_out: {type: number, minimum: 0, exclusiveMaximum: 1}
  draws: {$ref: "#/$defs/count"}
  columns:
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        id: {type: string}
        target: {$ref: "#/$defs/target"}
        encoding: {type: string}
        vote_columns: {type: object}
        sided: {type: boolean}
        drop_rater: {$ref: "#/$defs/columns"}
        cluster: {type: string}
        control: {$ref: "#/$defs/columns"}
        proxy: {$ref: "#/$defs/columns"}
        cohort: {type: string}
        groups: {type: string}
        order: {$ref: "#/$defs/order"}
        ignore: {$ref: "#/$defs/columns"}
        numeric: {$ref: "#/$defs/columns"}
        categorical: {$ref: "#/$defs/columns"}
        text: {$ref: "#/$defs/columns"}
        encoder: {$ref: "#/$defs/encoder"}
        images: {$ref: "#/$defs/images"}
        image_encoder: {$ref: "#/$defs/encoder"}
