"""The Gaudi algorithm. Add `TauReco()` to the `TopAlg` list of an options file."""

import sys
import traceback
from collections.abc import Callable
from typing import ClassVar, TypeAlias

from pydantic import TypeAdapter

from taureco.core.advice import flag_of, reworded
from taureco.edm4hep.events.collection_names import AUTOMATIC
from taureco.edm4hep.taus.names import OutputNames
from taureco.errors import OutputError, TaurecoError
from taureco.settings import Settings
from taureco_key4hep.frames import PodioCollection, TauFinder
from taureco_key4hep.glue import declare

cpp = declare("store.h", "GaudiPython", "k4FWCore")

import ROOT  # noqa: E402 (declare explains a missing stack)
from GaudiKernel.Configurable import ConfigurableAlgorithm  # noqa: E402
from GaudiPython import FAILURE, SUCCESS, PyAlgorithm  # noqa: E402

# Property name: the setting. Gaudi has its own threads, and its own use for `Name`.
_SETTINGS = {
    "Output" if name == "name" else name.title().replace("_", "").replace("Mc", "MC"): name
    for name in Settings.model_fields
    if name != "threads"
}
_SPELLINGS = {flag_of(setting): name for name, setting in _SETTINGS.items()}
_SPELLINGS["--allow-missing"] = "AllowMissing"

StatusCode: TypeAlias = "ROOT.StatusCode"


def _default(setting: str) -> object:
    value = Settings.model_fields[setting].default
    return "" if value is None else list(value) if isinstance(value, tuple) else value


def _is_set(configurable: "TauReco", name: str) -> bool:
    """k4run passes a flag's value on as text, or as None if it has none."""
    value = configurable.getProp(name)
    return value is None or TypeAdapter(bool).validate_python(value)


class Event:
    """Gaudi's event store, with the methods of a `podio.Frame`."""

    def __init__(self, store: "ROOT.IDataProviderSvc") -> None:
        self._store = store

    def getAvailableCollections(self) -> list[str]:
        return str(cpp.names(self._store)).split("/")[1:]

    def get(self, name: str) -> PodioCollection:
        collection = cpp.get(self._store, name)
        if not ROOT.addressof(collection):
            raise KeyError(f"the event has no collection {name}")
        return collection

    def put(self, collection: PodioCollection, name: str) -> None:
        """The collection is empty afterwards."""
        if not cpp.put[type(collection)](self._store, name, collection):
            raise OutputError(f"the event already has a collection {name}; choose another Output")


class _Finder(TauFinder):
    _spellings = _SPELLINGS


class TauAlgorithm:
    """What the job does. Subclass it, and name the subclass as a `TauReco`'s `Algorithm`."""

    def __init__(self, configurable: "TauReco") -> None:
        self.configurable = configurable
        options = configurable.settings().model_dump()
        self.finder = _Finder(allow_missing=_is_set(configurable, "AllowMissing"), **options)
        metadata = self.finder.pipeline.metadata()
        for kind, item in (("Int", "int"), ("String", "std::string")):
            for name, listed in metadata[kind].items():
                cpp.put_metadata[item](name, ROOT.std.vector[item](listed))

    def execute(self, event: Event) -> None:
        self.finder.add_to(event)

    def finalize(self) -> None:
        summary = self.finder.summary
        for line in (summary.report()[0], *summary.notes()):
            print(f"{self.configurable.name()}: {line}", flush=True)


class _Bridge(PyAlgorithm):
    """An exception that reached Gaudi would lose the events that are already done."""

    def __init__(self, configurable: "TauReco") -> None:
        super().__init__(configurable.name())
        self._configurable = configurable
        self._algorithm: TauAlgorithm | None = None

    def _guarded(self, step: Callable[[], None]) -> StatusCode:
        try:
            step()
        except TaurecoError as error:
            message = reworded(str(error), _SPELLINGS)
            print(f"{self._configurable.name()}: ERROR: {message}", file=sys.stderr, flush=True)
        except BaseException:
            traceback.print_exc()
        else:
            return SUCCESS
        return FAILURE

    def initialize(self) -> StatusCode:
        def create() -> None:
            self._event = Event(self.evtSvc().get())
            self._algorithm = self._configurable.Algorithm(self._configurable)

        return self._guarded(create)

    def execute(self) -> StatusCode:
        algorithm = self._algorithm
        assert algorithm, "Gaudi runs no event after a failed initialize"
        return self._guarded(lambda: algorithm.execute(self._event))

    def finalize(self) -> StatusCode:
        return self._guarded(self._algorithm.finalize) if self._algorithm else SUCCESS

    # PyAlgorithm's own versions return a value that Gaudi cannot convert.
    def start(self) -> StatusCode:
        return SUCCESS

    def stop(self) -> StatusCode:
        return SUCCESS


_bridges: dict[str, _Bridge] = {}  # a bridge unregisters itself when it is collected


class TauReco(ConfigurableAlgorithm):
    """The configurable. Its properties are the options of `taureco run`."""

    Algorithm: ClassVar[type[TauAlgorithm]] = TauAlgorithm
    __slots__ = {
        **{name: _default(setting) for name, setting in _SETTINGS.items()},
        "AllowMissing": False,
        "OutputLevel": 0,
    }
    _propertyDocDct: ClassVar[dict[str, str | None]] = {
        **{name: Settings.model_fields[setting].description for name, setting in _SETTINGS.items()},
        "AllowMissing": "Go on without the particles' tracks or clusters",
        "OutputLevel": "Gaudi's output level",
    }

    def __init__(self, name: str = "TauReco", **properties: object) -> None:
        super().__init__(name)
        for key, value in properties.items():
            setattr(self, key, value)
        if name not in _bridges:
            _bridges[name] = _Bridge(self)

    def settings(self) -> Settings:
        values = {setting: self.getProp(name) for name, setting in _SETTINGS.items()}
        given = {setting: value for setting, value in values.items() if value != ""}
        flags = {_SETTINGS[name]: _is_set(self, name) for name in ("Truth", "IgnoreLifetime")}
        return Settings.checked(given | flags)

    def getDlls(self) -> None:
        return None

    def getType(self) -> str:
        return "PyAlgorithm"

    def getValuedProperties(self) -> dict[str, object]:
        """Adds what the multithreaded scheduler needs to order the algorithms."""
        named = [
            self.getProp(name)
            for name in ("Particles", "Tracks", "Vertices", "Jets", "MCParticles")
        ]
        # Collections are found automatically only once the file's reader has run.
        reader = self.allConfigurables.get("k4FWCore__Reader")
        from_file = reader.getProp("InputCollections") if reader else []
        needs = {*named, *self.getProp("Exclude"), *from_file} - {"", AUTOMATIC}
        makes = set(OutputNames(self.getProp("Output"), _is_set(self, "Truth")).all)
        dependencies = {"ExtraOutputs": makes} | ({"ExtraInputs": needs} if needs else {})
        return super().getValuedProperties() | dependencies
