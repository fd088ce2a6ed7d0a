# The LorentzNet tagger of arXiv:2307.07747.
network:
  architecture: lorentznet
input:
  kind: list
  vectors: cartesian@1
  cap: 25
  beams: true
  features:
    [is_electron@1, is_muon@1, is_photon@1, is_charged_hadron@1, is_neutral_hadron@1, charge@1]
selection: authors
reweight: theta-pt
lowest_pt: 20
focal_gamma: 2
batch_size: 128
epochs: 100
