# MultiParTau's inputs, and after them some of the default model's.
name: more-inputs
input:
  unused_tracks: true
  features:
    [
      delta_eta@1, delta_phi@1, log_pt@1, log_energy@1, log_relative_pt@1, log_relative_energy@1,
      delta_r@1, charge@1, is_electron@1, is_muon@1, is_photon@1, is_charged_hadron@1,
      is_neutral_hadron@1, dz@1, dz_significance@1, dxy@1, dxy_significance@1,
      is_unused_track@1, has_cluster@1, log_cluster_ratio@1, cluster_excess@1,
      has_ecal_share@1, ecal_share@1, calorimeter_y@1, y@1,
    ]
