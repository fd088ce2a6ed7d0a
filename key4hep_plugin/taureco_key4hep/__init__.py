"""taureco inside Key4hep: `frames` for podio, `gaudi` for k4run.

Nothing is imported here, since both take seconds to load ROOT.
"""
