# Step two: full simulation and Delphes, with enough simulated jets to keep what step one learned.
preset: compact
name: default
data:
  - {path: simulated-cld, repeat: 0.025, validate_on: false, calibrate_on: false}
  - {path: simulated-idea, repeat: 0.02, validate_on: false, calibrate_on: false}
  - {path: cld, repeat: 4}
  - {path: idea, repeat: 2, calibrate_on: false}
learning_rate: 2.0e-4
warmup: 0.1
epochs: 4
