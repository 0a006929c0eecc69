$schema: "https://json-schema.org/draft/2020-12/schema"
description: The settings of a run. config.yaml has each key with its default.
type: object
additionalProperties: false

$defs:
  count: &count {type: integer, minimum: 1}
  optional_count: &optional_count {type: [integer, "null"], minimum: 1}
  positive: &positive {type: number, exclusiveMinimum: 0}
  amount: &amount {type: number, minimum: 0}
  optional_amount: &optional_amount {type: [number, "null"], minimum: 0}
  text: &text {type: [string, "null"]}
  names: &names {type: array, items: {type: string}}
  priors: &priors
    description: Prior importance by feature name.
    type: object
    additionalProperties: *positive
  nested: &nested
    max_features: {<<: *optional_count, description: The panel's size.}
    tolerance:
      {<<: *optional_amount, exclusiveMaximum: 1, description: The share of MCC that may be lost.}
    positive: {<<: *text, description: The class for sensitivity and specificity.}
    class_weight:
      description: balanced, or a weight by class.
      type: [string, object, "null"]
      pattern: ^balanced$
      additionalProperties: *positive
    transform: {enum: [none, log], description: Applied before scaling.}
    impute: {enum: [median, minimum], description: What stands in for a missing value.}
    max_missing: {<<: *amount, maximum: 1, description: The missing share that a feature may have.}
    required: {<<: *names, description: Features that every panel has.}
    costs: {type: object, additionalProperties: *amount, description: Costs by feature or bundle.}
    budget: {<<: *optional_amount, description: What a panel may cost.}
    bundles: {type: object, additionalProperties: *names, description: Features paid for once.}
    priors: *priors
    prototypes_per_class:
      {type: [integer, array, "null"], minimum: 1, items: *count, description: One count or a list.}
    rank: {<<: *optional_count, description: The rows of Omega.}
    regularization: {<<: *optional_amount, description: Lambda.}

properties:
  protocol: {enum: [paper, nested], description: How models are trained and scored.}
  datasets: {<<: *names, minItems: 1, uniqueItems: true, description: The data sets to run.}
  repeats: {<<: *optional_count, maximum: 1000, description: Repeats of cross-validation.}
  folds: {type: integer, minimum: 2, maximum: 1000, description: Folds of cross-validation.}
  seed: {type: integer, minimum: 0, maximum: 4000000000, description: The first repeat's seed.}
  out: {type: string, pattern: "^[^{}]+$", description: The folder of results.}
  mirror: {<<: *text, description: A folder that holds the downloads.}

  paper:
    description: Training under the paper's protocol.
    type: object
    additionalProperties: false
    properties:
      rank: {<<: *optional_count, description: The rows of Omega.}
      diagonal: {type: boolean, description: Whether Omega is diagonal.}
      prototypes_per_class:
        {type: [integer, array], minimum: 1, items: *count, description: One count or a list.}
      slope: {<<: *positive, maximum: 30, description: Of the sigmoid.}
      regularization: {<<: *amount, description: Lambda.}
      penalty: {enum: [rational, gaussian], description: The smooth l0 term.}
      width: {<<: *positive, description: Of the smooth l0 term.}
      learning_rate: {<<: *positive, description: Adam's step size.}
      batch_size: {<<: *optional_count, description: Samples in a step.}
      max_epochs: {type: integer, minimum: 2, description: The cap on phases 1 and 2.}
      patience: {type: integer, minimum: 2, description: Epochs in a span that is averaged.}
      cost_tolerance: {<<: *amount, description: Ends phase 1.}
      mcc_tolerance: {<<: *amount, description: Ends phase 2.}
      gamma_step: {type: number, minimum: 1.0e-6, description: The rise of gamma with each epoch.}
      priors: *priors

  tipping:
    description: The test for tipping points.
    type: object
    additionalProperties: false
    properties:
      levels:
        description: Tolerated losses in percent.
        type: array
        minItems: 1
        uniqueItems: true
        items: {<<: *amount, exclusiveMaximum: 100}
      window: {type: integer, minimum: 2, description: Epochs in the sliding window.}
      alpha: {<<: *positive, exclusiveMaximum: 1, description: The test's significance level.}
      stop_at:
        {<<: *optional_amount, exclusiveMaximum: 100, description: The level that ends training.}

  nested:
    description: The nested protocol.
    type: object
    additionalProperties: false
    properties: *nested

  tables:
    description: The user's own tables, by name.
    type: object
    propertyNames: {pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]*$"}
    additionalProperties:
      type: object
      required: [data, label]
      additionalProperties: false
      properties:
        <<: *nested
        data: {type: string, description: The table's path.}
        label: {type: string, description: The column of classes.}
        samples: {<<: *text, description: The path of a sample sheet.}
        group: {<<: *text, description: The column of samples that belong together.}
        batch: {<<: *text, description: The column of batches.}
        id: {<<: *text, description: The column that names the samples.}
        drop: {<<: *names, description: Columns to leave out.}
        keep: {<<: *names, description: Columns to use although they would be set aside.}
        classes: {<<: *names, description: The classes to use.}
        worksheet: {<<: *text, description: The worksheet of a workbook.}
        decimal: {enum: [".", ",", null], description: The decimal mark.}
        encoding: {<<: *text, description: The text encoding.}
