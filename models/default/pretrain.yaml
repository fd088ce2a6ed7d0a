# Step one: simulated jets only.
preset: compact
name: default
epoch_jets: 2000000
epochs: 24
