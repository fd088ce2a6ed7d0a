# The default model's network.
network:
  architecture: compact
input:
  kind: list
  vectors: jet_frame@1
  cap: 20
  unused_tracks: true
  features:
    [
      log_momentum@1, fraction@1, log_fraction@1, x@1, y@1, calorimeter_y@1, log_angle@1, log_kt@1,
      relative_charge@1, is_electron@1, is_muon@1, is_photon@1, is_neutral_hadron@1,
      is_unused_track@1, has_track@1, is_located@1,
      impact_x@1, impact_y@1, impact_ahead@1, dxy_size@1, dz_size@1, log_dxy_error@1,
      log_curvature_error@1,
      has_cluster@1, log_cluster_ratio@1, cluster_excess@1, ecal_share@1, log_leakage@1,
    ]
  jet_features:
    [
      log_energy@1, log_mass@1, forwardness@1,
      close_energy@1, close_charged@1, close_neutral@1, far_energy@1, far_charged@1, far_neutral@1,
    ]
preselection: {most_charged_hadrons: 5, lowest_trackless_energy: 2}
score_prior:
  leptons: 0.0007
  by_mode: [0.6, 1, 1, 1, 0.35, 1]
  soft_below: 20
  soft_power: 0.75
  crowded_above: 3
  crowded_power: 2.75
cluster_dropout: 0.06
task_weights: {identity: 2, decay_mode: 1, charge: 1, kinematics: 1}
learning_rate: 3.0e-3
warmup: 0.05
weight_decay: 0.02
clip_norm: 1
batch_size: 1024
epochs: 20
