# The scenarios of `make sensitivity`. Each changes one choice that the paper leaves open.
datasets: [wdbc, wine, pnet]

scenarios:
  default: {}
  gaussian: {paper: {penalty: gaussian}}
  full-rank: {paper: {rank: null}}
  diagonal: {paper: {diagonal: true}}
  slow-gamma: {paper: {gamma_step: 0.00002}}
  full-batch: {paper: {batch_size: null}}
  # These two share the default's training.
  window-5: {tipping: {window: 5}}
  window-40: {tipping: {window: 40}}
  unseen: {unseen: true}
