# Step one: simulated jets only.
preset: compact
name: default
data:
  - {path: simulated-cld}
  - {path: simulated-idea}
epoch_jets: 2000000
epochs: 27
learning_rate: 2.5e-3
warmup: 0.02
weight_decay: 0.04
validation_jets: 100000
