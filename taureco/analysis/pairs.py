"""Choosing an event's tau pair, and its Z."""

import awkward as ak
import numpy as np

from taureco.analysis.rows import as_momenta
from taureco.core.decay_modes import NO_MODE
from taureco.core.vectors import behavior
from taureco.errors import InputError
from taureco.reco.truth import TAU

Z_MASS = 91.188
_P4 = ("px", "py", "pz", "mass")
_SHARED = (*_P4, "charge", "impact", "impact_error", "vertex", "vertex_error")
_PARTS = ("charged", "neutral", "leading")
_LIFETIME = ("decay_vertex", "flight_length", "flight_length_error")


def best_pair(taus: ak.Array, leptons: ak.Array | None = None) -> ak.Array:
    """Each event's likeliest tau pair: of opposite charges, and with the highest product of scores.

    Args:
        taus: The hadronic taus.
        leptons: With them, one side may be an electron or a muon. Prompt leptons compete too, so
            take a Z's out first, with [`z_to_leptons`][taureco.analysis.z_to_leptons].

    Returns:
        For each event None, or a list of two: the negative side, then the positive one. Each is
            a visible momentum with a tau's `charge`, `score`, `decay_mode`, `charged`, `neutral`,
            `leading`, `prongs`, `impact`, `impact_error`, `vertex`, `vertex_error`,
            `decay_vertex`, `flight_length` and `flight_length_error`. A lepton has the mode -1.
            `pdg` is ±11, ±13 or ±15, and `index` is the place in `taus` or in `leptons`.

    Examples:
        >>> import awkward as ak, taureco
        >>> from taureco import analysis
        >>> events = taureco.Reconstructor().reconstruct_all("examples/events.edm4hep.root")
        >>> pairs = analysis.best_pair(events.taus, events.leptons)
        >>> ak.drop_none(pairs).charge[0].tolist()
        [-1, 1]
    """
    if taus.ndim != 2 or not {"prongs", "decay_mode"} <= set(taus.fields):
        raise InputError("give each event's list of taus, with their prongs, from this version")
    sides = _from_taus(taus)
    if leptons is not None:
        sides = ak.concatenate([sides, _from_leptons(leptons)], axis=1, behavior=behavior)
    minus, plus = ak.unzip(ak.cartesian([ak.local_index(sides["charge"])] * 2))
    is_hadronic = sides["decay_mode"] != NO_MODE
    is_pair = (sides["charge"][minus] < 0) & (sides["charge"][plus] > 0)
    is_pair = is_pair & (is_hadronic[minus] | is_hadronic[plus])
    merit = sides["score"][minus] * sides["score"][plus]
    chosen = _best_two(minus[is_pair], plus[is_pair], merit[is_pair])
    return ak.mask(sides[chosen], ak.num(chosen) == 2)


def z_to_leptons(leptons: ak.Array) -> tuple[ak.Array, ak.Array]:
    """Each event's ee or μμ pair of opposite charges whose mass is nearest the Z's.

    Returns:
        The pair's momentum, or None; and the other leptons, for
            [`best_pair`][taureco.analysis.best_pair], whose `index` then counts among those.

    Examples:
        >>> import vector
        >>> from taureco import analysis
        >>> muon = {"px": 45.0, "py": 0.0, "pz": 0.0, "mass": 0.0, "pdg": 13}
        >>> leptons = [muon, muon | {"px": -45.0, "pdg": -13}, muon | {"px": -9.0, "pdg": -13}]
        >>> z, others = analysis.z_to_leptons(vector.Array([leptons]))
        >>> z.mass.tolist(), others.px.tolist()
        ([90.0], [[-9.0]])
    """
    p4 = as_momenta(*(ak.values_astype(getattr(leptons, name), np.float64) for name in _P4))
    one, other = ak.unzip(ak.argcombinations(leptons, 2))
    is_pair = leptons["pdg"][one] == -leptons["pdg"][other]
    one, other = one[is_pair], other[is_pair]
    chosen = _best_two(one, other, -abs((p4[one] + p4[other]).mass - Z_MASS))
    first, second = (ak.fill_none(ak.firsts(chosen[:, n:]), -1) for n in (0, 1))
    index = ak.local_index(leptons, axis=1)
    z = ak.firsts(p4[chosen[:, :1]] + p4[chosen[:, 1:]])
    return z, leptons[(index != first) & (index != second)]


def _best_two(one: ak.Array, other: ak.Array, merit: ak.Array) -> ak.Array:
    """The two indices of each event's best combination; an empty list without one."""
    best = ak.argsort(merit, ascending=False)[:, :1]
    return ak.concatenate([one[best], other[best]], axis=1)


def _from_taus(taus: ak.Array) -> ak.Array:
    fields = {name: taus[name] for name in (*_SHARED, "score", "decay_mode", *_PARTS, *_LIFETIME)}
    prongs = {name: taus["prongs", name] for name in (*_P4, "charge")}
    return _sides(fields | {"pdg": -TAU * taus["charge"]}, prongs)


def _from_leptons(leptons: ak.Array) -> ak.Array:
    bare, zero = leptons["bare"], ak.zeros_like(leptons["px"])
    fields = {name: leptons[name] for name in _SHARED} | {
        "score": leptons["probability"],
        "decay_mode": ak.full_like(leptons["pdg"], NO_MODE),
        "charged": bare,
        "neutral": as_momenta(zero, zero, zero, zero),
        "leading": bare,
        "decay_vertex": ak.zeros_like(leptons["vertex"]),
        "flight_length": zero,
        "flight_length_error": zero,
        "pdg": leptons["pdg"],
    }
    prong = {name: bare[name] for name in _P4} | {"charge": leptons["charge"]}
    return _sides(fields, {name: ak.singletons(values, axis=1) for name, values in prong.items()})


def _sides(fields: dict[str, ak.Array], prongs: dict[str, ak.Array]) -> ak.Array:
    more = {"index": ak.local_index(fields["px"]), "prongs": ak.zip(prongs, with_name="Momentum4D")}
    return ak.zip(fields | more, depth_limit=2, with_name="Momentum4D", behavior=behavior)
