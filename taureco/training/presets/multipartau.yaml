# arXiv:2606.18460: one backbone and four class tokens.
network:
  architecture: partau
input:
  kind: list
  vectors: cartesian@1
  cap: 20
  features:
    [
      delta_eta@1, delta_phi@1, log_pt@1, log_energy@1, log_relative_pt@1, log_relative_energy@1,
      delta_r@1, charge@1, is_electron@1, is_muon@1, is_photon@1, is_charged_hadron@1,
      is_neutral_hadron@1, dz@1, dz_significance@1, dxy@1, dxy_significance@1,
    ]
selection: authors
reweight: theta-p
reweight_every_task: true
pcgrad: true
clip_norm: 1
learning_rate: 1.0e-3
batch_size: 12288
epochs: 100
