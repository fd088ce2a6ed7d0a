# Step two: full simulation and Delphes, with enough simulated jets to keep what step one learned.
preset: compact
name: default
data:
  - {path: simulated-cld, repeat: 0.025, validate_on: false, calibrate_on: false, flatten_on: none}
  - {path: simulated-idea, repeat: 0.02, validate_on: false, calibrate_on: false, flatten_on: none}
  - {path: simulated-cld-narrow, repeat: 0.1, validate_on: false, calibrate_on: false}
  - {path: simulated-cld-wide, repeat: 0.1, validate_on: false, calibrate_on: false}
  - path: simulated-idea-narrow
    repeat: 0.1
    validate_on: false
    calibrate_on: false
    efficiencies: &idea {loose: 0.935} # its fakes are few, so it can afford more
  - {path: cld-narrow, repeat: 4, flatten_on: all}
  - {path: cld-wide, repeat: 4, flatten_on: all}
  - path: cld-higher-energy
    repeat: 4
    calibrate_on: false
    flatten_on: all
    efficiencies: {loose: 0.92} # most of these were trained on, which flatters them
  - {path: idea, repeat: 2, calibrate_on: false, flatten_on: all, efficiencies: *idea}
learning_rate: 4.0e-4
warmup: 0.1
epochs: 5
