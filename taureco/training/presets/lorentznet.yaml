# The LorentzNet tagger of arXiv:2307.07747.
network:
  architecture: lorentznet
  mean_push: true
  node_attributes: true
input:
  kind: list
  vectors: cartesian@1
  cap: 25
  beams: true
  features:
    [
      is_electron@1, is_muon@1, is_photon@1, is_charged_hadron@1, is_neutral_hadron@1, is_beam@1,
      charge_with_beams@1,
    ]
selection: authors-2023
reweight: theta-pt
background_weight: 10
lowest_pt: 20
focal_gamma: 2
batch_size: 128
epochs: 100
