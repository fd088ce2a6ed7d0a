from taureco._version import __version__
