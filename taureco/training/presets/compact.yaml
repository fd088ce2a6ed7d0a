# The default model's network.
network:
  architecture: compact
  layers: 3
  finds_own: true
input:
  kind: list
  vectors: jet_frame@1
  cap: 20
  unused_tracks: true
  features:
    [
      log_momentum@1, fraction@1, log_fraction@1, x@1, y@1, calorimeter_y@1, log_angle@1, log_kt@1,
      relative_charge@1, is_electron@1, is_muon@1, is_photon@1, is_neutral_hadron@1,
      is_unidentified@1, is_unused_track@1, has_track@1, is_located@1,
      impact_x@2, impact_y@2, impact_ahead@1, dxy_size@2, dz_size@2, log_dxy_error@2,
      log_curvature_error@1,
      has_cluster@1, log_cluster_ratio@1, cluster_excess@1,
      has_ecal_share@1, ecal_share@1, log_leakage@2,
    ]
  jet_features:
    [
      log_energy@1, log_mass@1, forwardness@1,
      close_energy@1, close_charged@1, close_neutral@1, far_energy@1, far_charged@1, far_neutral@1,
    ]
preselection:
  most_charged_hadrons: 5
  counted_above_share: 0.03
  lowest_energy: 0.8
  lowest_trackless_energy: 2
variations: true
long_background_share: 0.25
task_weights: {identity: 2, decay_mode: 1.5, charge: 1.5, kinematics: 1, tokens: 1}
optimiser: muon
learning_rate: 3.0e-3
warmup: 0.05
weight_decay: 0.02
clip_norm: 1
batch_size: 1024
epochs: 20
