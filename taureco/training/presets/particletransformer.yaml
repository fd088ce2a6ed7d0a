# The tagger of arXiv:2307.07747, in the standard size of arXiv:2202.03772.
preset: singlepartau-identity
network:
  embedding: [128, 512, 128]
  layers: 8
  head: []
  pair_metric: theta-phi
input:
  cap: 25
  features:
    [
      absolute_delta_theta@1, absolute_delta_phi@1, log_pt@1, log_energy@1, log_relative_pt@1,
      log_relative_energy@1, theta_phi_distance@1, charge@1, is_electron@1, is_muon@1, is_photon@1,
      is_charged_hadron@1, is_neutral_hadron@1, dz@1, dz_significance@1, dxy@1, dxy_significance@1,
    ]
selection: authors-2023
reweight: theta-pt
background_weight: 10
lowest_pt: 20
focal_gamma: 2
batch_size: 512
