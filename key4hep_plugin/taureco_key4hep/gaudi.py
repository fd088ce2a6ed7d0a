"""The Gaudi algorithm. Add `TauReco()` to the `TopAlg` list of an options file."""

import traceback
from collections.abc import Callable
from typing import ClassVar, TypeAlias

from pydantic import TypeAdapter

from taureco.core.advice import flag_of, reworded
from taureco.edm4hep import schema
from taureco.edm4hep.events.collection_names import AUTOMATIC
from taureco.edm4hep.taus.names import OutputNames
from taureco.errors import OutputError, TaurecoError
from taureco.settings import Settings
from taureco_key4hep.frames import PodioCollection, TauFinder
from taureco_key4hep.glue import declare
from taureco_key4hep.job_options import as_property, lost_parents

cpp = declare("store.h", "GaudiPython", "k4FWCore")

import ROOT  # noqa: E402 (declare explains a missing stack)
from GaudiKernel.Configurable import ConfigurableAlgorithm  # noqa: E402
from GaudiKernel.Constants import ERROR, INFO, WARNING  # noqa: E402
from GaudiPython import FAILURE, SUCCESS, PyAlgorithm  # noqa: E402

# Property name: the setting. Gaudi has its own threads, and its own use for `Name`.
_SETTINGS = {
    "Output" if name == "name" else name.title().replace("_", "").replace("Mc", "MC"): name
    for name in Settings.model_fields
    if name != "threads"
}
_SPELLINGS = {flag_of(setting): name for name, setting in _SETTINGS.items()}
_SPELLINGS["--allow-missing"] = "AllowMissing"

_FLAGS = ("Truth", "IgnoreLifetime")
_TEXTS = _SETTINGS.keys() - _FLAGS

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
        self._bridge = _bridges[configurable.name()]
        self._has_rest: bool | None = None
        metadata, store = self.finder.pipeline.metadata(), self._bridge.evtSvc().get()
        for kind, item in (("Int", "int"), ("String", "std::string")):
            for name, listed in metadata[kind].items():
                cpp.put_metadata[item](store, name, ROOT.std.vector[item](listed))

    def execute(self, event: Event) -> None:
        made, rest = self.finder.find(event), self.finder.pipeline.names.rest
        if self._has_rest is None:
            self._has_rest = self._can_write_rest()
        for name, collection in made.items():
            if self._has_rest or name != rest:
                event.put(collection, name)

    def finalize(self) -> None:
        summary = self.finder.summary
        self.report(INFO, summary.report()[0])
        for note in summary.notes():
            self.report(WARNING if summary.is_suspicious else INFO, note)

    def report(self, level: int, text: str) -> None:
        """Send a message through Gaudi's message service, at one of its levels."""
        cpp.report(self._bridge, level, text)

    def _can_write_rest(self) -> bool:
        """The rest is a subset, and podio crashes on a file that has it without its parents."""
        rest = self.finder.pipeline.names.rest
        writers = [
            other.getProp("outputCommands")
            for other in self.configurable.allConfigurables.values()
            if "outputCommands" in other.getDefaultProperties()
        ]
        lost = lost_parents(writers, rest, self.finder.parents_of_rest(), schema.PARTICLE)
        if lost:
            self.report(
                WARNING,
                f"{rest} is left out, since outputCommands keep it without {', '.join(lost)}; "
                f"to have it in the job, keep those too, or drop {rest}",
            )
        return not lost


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
            cpp.report(self, ERROR, reworded(str(error), _SPELLINGS))
        except BaseException:
            cpp.report(self, ERROR, traceback.format_exc())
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

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, as_property(name, value) if name in _TEXTS else value)

    def settings(self) -> Settings:
        values = {setting: self.getProp(name) for name, setting in _SETTINGS.items()}
        given = {setting: value for setting, value in values.items() if value != ""}
        flags = {_SETTINGS[name]: _is_set(self, name) for name in _FLAGS}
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
