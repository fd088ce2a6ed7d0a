import numpy as np
import pytest
from helpers import Editable, refuse

import taureco
from taureco.core.ragged import Rows
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Catalog, Collection
from taureco.edm4hep.events.collection_names import CollectionNames
from taureco.edm4hep.schema import struct
from taureco.edm4hep.write.output import podio_output


@pytest.mark.parametrize(
    ("types", "advice"),
    [
        ([schema.MC_PARTICLE], "run the reconstruction on it first"),
        ([schema.MC_PARTICLE, schema.TRACK], "run particle flow on it"),
        ([schema.EVENT_HEADER], "give reconstructed EDM4hep events"),
    ],
)
def test_the_advice_for_a_file_without_particles_fits_what_it_has(types, advice):
    catalog = Catalog(Collection.new(f"C{number}", name) for number, name in enumerate(types))
    with pytest.raises(taureco.InputError, match=advice):
        CollectionNames().resolved(catalog)


def test_an_eic_file_is_not_called_unreconstructed(tmp_path, out):
    """EDM4eic has particles of its own, beside EDM4hep's generator particles."""
    edit = Editable(events=2)
    data, offsets = struct("edm4eic::ReconstructedParticleData", ("int", "PDG")), np.arange(3)
    eic = Collection.new("ReconstructedParticles", "edm4eic::ReconstructedParticleCollection")
    with podio_output(path := tmp_path / "eic.root", path.name) as output:
        output.add([edit["MCParticles"]])
        output.register("events", [eic])
        output.tree("events").fill(eic.name, data, Rows(offsets, {"PDG": 211}))
        output.add_empty_parameters(2)
    line = refuse("run", path, "-o", out)
    assert "holds edm4eic::ReconstructedParticle, which is not EDM4hep's" in line
    assert "run the reconstruction" not in line
