# Step two: full simulation and Delphes, with enough simulated jets to keep what step one learned.
preset: compact
name: default
data:
  - {path: simulated, repeat: 0.05, validate_on: false, calibrate_on: false}
  - {path: cld, repeat: 4}
  - {path: idea, repeat: 1, calibrate_on: false}
learning_rate: 3.0e-4
warmup: 0.1
epochs: 6
