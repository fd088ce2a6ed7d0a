"""Which jets are worth a network's time."""

from taureco.core.events import Kind
from taureco.core.ragged import Array
from taureco.model.definitions import Preselection
from taureco.reco.jets import Jets


def preselected(jets: Jets, cuts: Preselection) -> Array:
    tokens = jets.tokens
    is_counted = (
        (tokens.kind == Kind.CHARGED_HADRON.value)
        & jets.is_constituent
        & (tokens.energy > cuts.counted_above_share * jets.energy[jets.owner])
    )
    has_track = jets.total(tokens.charge != 0) > 0
    return (
        (jets.total(is_counted) <= cuts.most_charged_hadrons)
        & (jets.energy >= cuts.lowest_energy)
        & (has_track | (jets.energy >= cuts.lowest_trackless_energy))
    )
