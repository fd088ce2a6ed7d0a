# DeepTau on top of HPS, as in arXiv:2307.07747. Prepare its data with --halo 0.75.
network:
  architecture: deeptau
  normalise: grid
input:
  kind: grid
selection: authors-2023
reweight: theta-pt
lowest_pt: 20
focal_gamma: 2
schedule: constant
learning_rate: 1.0e-4
batch_size: 500
epochs: 200
