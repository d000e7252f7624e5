# The merged config must fit this, and each study's section the schema.yaml in that study's folder.
# `error` is the message where the standard one would be obscure.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: [seed, studies, datasets, methods]
properties:
  seed: {type: integer}
  studies:
    type: array
    minItems: 1
    uniqueItems: true
    items: {$ref: "#/$defs/study"}
  out: {type: string}
  mirror: {type: string}
  reuse: {$ref: "#/$defs/columns"}
  ignore_versions: {$ref: "#/$defs/columns"}

  datasets:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        path: {type: string}
        url: {type: string, pattern: '^https?://.+/[^/]+$', error: is not the http or https address of a file}
        sha256: {type: string, pattern: '^[0-9a-fA-F]{64}$', error: is not a SHA-256 hash}
        licence: {type: string}
        train: {type: string}
        test: {type: string}
        format: {enum: [table, orca]}
        comparisons: {type: string}
        vote_columns: {type: object}
        sided: {type: boolean}
        drop_rater: {$ref: "#/$defs/columns"}
        cluster: {type: string}
        control: {$ref: "#/$defs/columns"}
        proxy: {$ref: "#/$defs/columns"}
        cohort: {type: string}
        grades: {type: string}
        grade_columns: {type: object}
        sheet: {type: [string, array], items: {type: string}}
        encoding: {type: string}
        target: {$ref: "#/$defs/target"}
        id: {type: string}
        groups: {type: string, error: is not the name of one column}
        order: {$ref: "#/$defs/order"}
        bins: {type: integer, minimum: 2, maximum: 100}
        ignore: {$ref: "#/$defs/columns"}
        numeric: {$ref: "#/$defs/columns"}
        categorical: {$ref: "#/$defs/columns"}
        text: {$ref: "#/$defs/columns"}
        encoder: {$ref: "#/$defs/encoder"}
        images: {$ref: "#/$defs/images"}
        image_encoder: {$ref: "#/$defs/encoder"}
        like: {type: string}
        privileged: {$ref: "#/$defs/columns"}
        window: {$ref: "#/$defs/count"}
        train_rows: {type: integer, minimum: 4}
        folds: {$ref: "#/$defs/folds"}
        rolling:
          type: object
          additionalProperties: false
          required: [train, test, trials]
          properties: {train: {$ref: "#/$defs/count"}, test: {$ref: "#/$defs/count"}, trials: {$ref: "#/$defs/count"}}
      allOf:
        - oneOf: [{required: [path]}, {required: [url, sha256]}, {required: [train]}, {required: [like]}]
          error: give either `path`, or `url` and `sha256`, or `train` and `test`, or `like`
        - if: {required: [like]}
          then:
            propertyNames:
              not: {not: {enum: [like, encoder, image_encoder]}}
              error: cannot be used with `like`, which takes only `encoder` and `image_encoder`
        - not: {required: [url, images]}
          error: pictures lie beside a table's file, so `images` needs `path` and not `url`
        - dependentRequired: {train: [test], test: [train], format: [train]}
          error: given partitions need both `train` and `test`, and only they have a `format`
        - if: {required: [format], properties: {format: {const: orca}}}
          then:
            propertyNames:
              not: {enum: [target, id, groups, ignore, numeric, categorical, text, images, privileged, cohort]}
              error: names a column, but ORCA's files have no header. Their last column is the grade
          else:
            if: {not: {anyOf: [{required: [like]}, {required: [grades]}]}}
            then: {required: [target]}
        - if: {required: [train]}
          then:
            propertyNames:
              not: {enum: [bins, window, folds, train_rows, comparisons, grades]}
              error: cannot be used with given partitions
        - if: {required: [window]}
          then:
            propertyNames:
              not: {enum: [groups, comparisons, encoder, images]}
              error: cannot be used with a series
        - not: {anyOf: [{required: [order, bins]}, {required: [order, window]}, {required: [bins, window]}]}
          error: give only one of `order`, `bins` and `window`
        - not: {anyOf: [{required: [train_rows, folds]}, {required: [train_rows, window]}, {required: [rolling, folds]}, {required: [privileged, window]}]}
          error: a table takes `train_rows` or `folds`; a series takes `rolling` or `folds`, and no `privileged`
        - dependentRequired: {rolling: [window]}
        - if: {anyOf: [{required: [bins]}, {required: [window]}]}
          then:
            properties: {target: {type: string, error: must be one column for `bins` or `window`}}
            propertyNames: {not: {const: grades}, error: cannot be used with `bins` or `window`}

  methods:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        estimator:
          type: string
          pattern: '^(\w+(\.\w+)*[.:]\w+|.+\.py:\w+)$'
          error: must be like package.module.Class or file.py:Class
        command: {type: string, minLength: 1}
        scores: {type: string}
        folder: {type: string}
        inputs: {type: array, items: {type: string, minLength: 1}}
        scratch: {type: array, items: {type: string, minLength: 1}}
        conda: {type: string, pattern: '\.ya?ml$', error: is not the YAML file of an environment}
        container: {type: string, minLength: 1}
        resources:
          type: object
          propertyNames: {pattern: '^[A-Za-z]\w*$', error: cannot be the name of a resource}
          additionalProperties: {type: [integer, string], minimum: 0}
          properties:
            runtime: {type: number, exclusiveMinimum: 0, error: is not a number of minutes}
            mem_mb: {$ref: "#/$defs/count"}
            threads: {$ref: "#/$defs/count"}
        params: {type: object}
        grid:
          type: [object, array]
          additionalProperties: {type: array, minItems: 1}
          minItems: 1
          items: {type: object, additionalProperties: {type: array, minItems: 1}}
        search:
          type: object
          additionalProperties: false
          required: [trials, space]
          properties:
            trials: {type: integer, minimum: 1, maximum: 10000}
            space:
              type: object
              minProperties: 1
              additionalProperties:
                type: [array, object]
                minItems: 1
                minProperties: 1
                maxProperties: 1
                additionalProperties: false
                properties:
                  uniform: {type: array, minItems: 2, maxItems: 2, items: {type: number}}
                  loguniform: {type: array, minItems: 2, maxItems: 2, items: {type: number, exclusiveMinimum: 0}}
                  randint: {type: array, minItems: 2, maxItems: 2, items: {type: integer}}
        variants:
          type: object
          propertyNames: {$ref: "#/$defs/name"}
          additionalProperties: {type: object}
        variant_of: {type: string}
        unlabelled: {type: boolean}
        comparisons: {type: boolean}
        privileged: {type: boolean}
        probabilities: {type: boolean}
        all_labels: {type: boolean}
        baseline: {type: string}
        paper_tests: {type: boolean}
      allOf:
        - oneOf: [{required: [estimator]}, {required: [command]}, {required: [scores]}]
          error: give one of `estimator`, `command` and `scores`
        - not: {required: [grid, search]}
          error: give `grid` or `search`, and not both
        - not: {required: [conda, container]}
          error: give `conda` or `container`, and not both
        - if: {required: [scores]}
          then:
            propertyNames: {not: {not: {const: scores}}, error: cannot be used with published `scores`}

# `study` and `measure` are added from their registries.
$defs:
  names: {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
  folds: {type: integer, minimum: 2, maximum: 1000}
  count: {type: integer, minimum: 1}
  positives: {type: array, minItems: 1, uniqueItems: true, items: {type: number, exclusiveMinimum: 0}}
  order: {type: array, minItems: 2, items: {type: [string, number, boolean]}}
  columns: {type: array, items: {type: string}}
  target: {type: [string, array], minItems: 1, items: {type: string}}
  images: {type: [string, array], minLength: 1, items: {type: string}}
  encoder: {type: string, minLength: 1, error: is not a model's name on Hugging Face or a folder}
  shares:
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: number, minimum: 0, maximum: 1, error: is not a share from 0 to 1}
  name:
    type: string
    pattern: '^[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}\Z'
    error: cannot be a name. Use up to 64 letters, digits and _ . + -, and begin with a letter or digit
