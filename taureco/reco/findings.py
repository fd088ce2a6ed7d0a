"""From a model's predictions to all that is written about some events."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from taureco.core.events import Events, Vertices
from taureco.core.ragged import Array
from taureco.reco.jet_definition import JetDefinition
from taureco.reco.jet_frame import JetFrame
from taureco.reco.jets import Jets
from taureco.reco.leptons import Leptons, make_leptons
from taureco.reco.predictions import Predictions
from taureco.reco.prompt_vertex import without_tau_tracks
from taureco.reco.taus import Taus, make_taus
from taureco.reco.tokens import Role
from taureco.reco.truth_record import TruthRecord, record_truth

_LIKELY_TAU = 0.3  # the probability above which a jet's tracks stay out of the primary vertex


@dataclass
class Findings:
    taus: Taus
    leptons: Leptons | None  # unless only the taus were asked for
    primary_vertices: Vertices
    truth: TruthRecord | None


@dataclass(frozen=True)
class Selection:
    definition: JetDefinition
    thresholds: Mapping[str, float]
    working_point: str

    @np.errstate(all="ignore")  # unusable tracks are NaN throughout
    def findings(
        self,
        events: Events,
        jets: Jets,
        frame: JetFrame,
        predictions: Predictions,
        flags: Array,
        only_taus: bool,
    ) -> Findings:
        """Jets with a score of NaN are left out."""
        tracks, primary = events.tracks, self._primary_vertices(events, jets, predictions)
        threshold = self.thresholds.get(self.working_point, -np.inf)
        passes, fails = predictions.score >= threshold, predictions.score < threshold
        taus = make_taus(jets, predictions, flags, passes, self.thresholds, tracks, primary)
        if only_taus and not events.generated:  # a tau's truth depends on the leptons
            return Findings(taus, None, primary, None)
        leptons = make_leptons(jets, predictions, frame.leading, fails, tracks, primary)
        truth = record_truth(events.generated, taus, leptons) if events.generated else None
        return Findings(taus, leptons, primary, truth)

    def _primary_vertices(self, events: Events, jets: Jets, predictions: Predictions) -> Vertices:
        """They do not depend on the working point. Earlier conventions keep the first fit."""
        assert jets.vertices is not None
        if not self.definition.is_current or events.vertices is not None:
            return jets.vertices
        tokens, is_likely = jets.tokens, predictions.tau_probability > _LIKELY_TAU
        is_taus = is_likely[jets.owner] & (tokens.track >= 0) & (tokens.role != Role.NEARBY)
        is_taus &= ~jets.in_token_set(predictions.foreign)
        beam_spots = self.definition.beam_spots
        return without_tau_tracks(events.tracks, tokens.track[is_taus], jets.vertices, beam_spots)
