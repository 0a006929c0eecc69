# Every setting of a run, at its default. Change them here, in a file of your own
# (--configfile FILE), or on the command line (--config repeats=2 tipping="{window: 30}").

protocol: paper         # paper: Table 1, which is optimistic; nested: an honest estimate and a model
datasets: [wdbc, wine]  # any of wdbc, wine, pnet, pima, and the names under `tables`
repeats: null           # of cross-validation; null is 10 for paper and 3 for nested
folds: 5
seed: 0                 # repeat r splits with seed + r
out: results            # the folder of results
mirror: null            # a folder that holds the downloads, plain or gzipped

# Training under the paper's protocol. One set serves all data sets.
paper:
  rank: 3                  # the rows of Omega; null is one for each column
  diagonal: false          # true learns a weight for each feature, and no correlations
  prototypes_per_class: 1  # or a list, in the sorted order of the classes
  slope: 4.0               # of the sigmoid around the classifier function
  regularization: 0.0      # lambda; the paper has none
  penalty: rational        # rational: s / (s + width); gaussian: 1 - exp(-s / (2 width^2))
  width: 0.1
  learning_rate: 0.01      # Adam's
  batch_size: 32           # null is all samples
  max_epochs: 500          # the cap on each of the first two phases
  patience: 20             # convergence compares the means of the last two spans of this length
  cost_tolerance: 0.0001   # phase 1 ends when the training cost moves by less than this
  mcc_tolerance: 0.002     # phase 2 ends when the validation MCC moves by less than this
  gamma_step: 0.0002       # the rise of gamma with each epoch of phase 3
  priors: {}               # s0 by feature name; others have 1

# The test for tipping points. Changing it reruns no training, unless stop_at is set.
tipping:
  levels: [0, 5, 10]  # tolerated losses, in percent of the original MCC
  window: 20          # epochs
  alpha: 0.01         # of the one-sided Welch test
  stop_at: null       # a level whose crossing ends training; null goes on to one feature

# The nested protocol. Everything here is learned inside each outer training part.
nested:
  max_features: null          # the panel's size; null lets inner cross-validation choose
  tolerance: null             # choose the size that loses this share of MCC; null: 1 standard error
  positive: null              # the class to report sensitivity and specificity for
  class_weight: null          # balanced, or a weight by class
  transform: none             # or log
  impute: median              # or minimum
  max_missing: 0.5            # leave out features that miss more than this in every class
  required: []                # features that every panel has
  costs: {}                   # by feature or bundle; others cost 1, and required ones nothing
  budget: null                # what a panel may cost
  bundles: {}                 # features that are paid for once, as in {assay: [IL6, IL8]}
  priors: {}                  # prior importance by feature or bundle; others have 1
  prototypes_per_class: null  # null lets inner cross-validation choose
  rank: null                  # null follows from the classes
  regularization: null        # null follows from the numbers of samples and features

# Your own tables, each under a name that `datasets` can list. Beside `data` and `label`, a table
# takes the flags of `sgmlvq inspect` (samples, group, batch, id, drop, keep, classes, worksheet,
# decimal, encoding) and any key of `nested`. For example:
#   tables:
#     serum: {data: serum.csv, label: diagnosis, group: patient, transform: log}
tables: {}
