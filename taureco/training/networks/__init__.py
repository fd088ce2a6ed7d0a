"""The networks. Each maps a layout and named inputs to named raw outputs."""
