# The tagger of arXiv:2307.07747, in the standard size of arXiv:2202.03772.
preset: singlepartau-identity
network:
  embedding: [128, 512, 128]
  layers: 8
  head: []
  pair_metric: theta-phi
input:
  cap: 25
reweight: theta-pt
lowest_pt: 20
focal_gamma: 2
batch_size: 128
