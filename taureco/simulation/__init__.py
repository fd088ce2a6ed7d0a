"""Training events: Pythia 8 and a parametrised particle-flow response, written as EDM4hep."""
