"""The Gaudi algorithm. Add `TauReco()` to the `TopAlg` list of an options file."""

import ctypes
import importlib
import traceback
from typing import ClassVar

from pydantic import TypeAdapter

from taureco.core.advice import flag_of, reworded
from taureco.edm4hep import schema
from taureco.edm4hep.events.collection_names import AUTOMATIC
from taureco.edm4hep.taus.names import OutputNames
from taureco.errors import TaurecoError
from taureco.settings import Settings
from taureco_key4hep.finder import Finder
from taureco_key4hep.glue import check_stack, declare
from taureco_key4hep.job_options import as_property, lost_parents
from taureco_key4hep.store import Event

check_stack("GaudiKernel", "k4FWCore")

from GaudiKernel.Configurable import ConfigurableAlgorithm  # noqa: E402 (check_stack explains)
from GaudiKernel.Constants import ERROR, INFO, WARNING  # noqa: E402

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
_CPP_TYPE = "TauRecoBridge"


def _default(setting: str) -> object:
    value = Settings.model_fields[setting].default
    return "" if value is None else list(value) if isinstance(value, tuple) else value


def _is_set(configurable: "TauReco", name: str) -> bool:
    """k4run passes a flag's value on as text, or as None if it has none."""
    value = configurable.getProp(name)
    return value is None or TypeAdapter(bool).validate_python(value)


class _Finder(Finder):
    _spellings = _SPELLINGS


class TauAlgorithm:
    """What the job does. Subclass it, and name the subclass as a `TauReco`'s `Algorithm`."""

    def __init__(self, configurable: "TauReco") -> None:
        self.configurable, self._event = configurable, _events[configurable.name()]
        self._event.check_is_known()
        options = configurable.settings().model_dump()
        self.finder = _Finder(allow_missing=_is_set(configurable, "AllowMissing"), **options)
        self._has_rest: bool | None = None
        self._event.put_metadata(self.finder.pipeline.metadata())

    def execute(self, event: Event) -> None:
        made = self.finder.make(tuple(event.getAvailableCollections()), event.get_untyped)
        if self._has_rest is None:
            self._has_rest = self._can_write_rest()
        for collection, address in made:
            if self._has_rest or collection.name != self.finder.pipeline.names.rest:
                event.take_over(address, collection.name)
            else:
                declare("collections.h").discard(address)

    def finalize(self) -> None:
        summary = self.finder.summary
        self.report(INFO, summary.report()[0])
        for note in summary.notes():
            self.report(WARNING if summary.is_suspicious else INFO, note)

    def report(self, level: int, text: str) -> None:
        """Send a message through Gaudi's message service, at one of its levels."""
        self._event.report(level, text)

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


# By the algorithm's name.
_events: dict[str, Event] = {}
_algorithms: dict[str, TauAlgorithm] = {}


def _do(name: str, step: str, bridge: int) -> bool:
    """An exception that reached Gaudi would lose the events that are already done."""
    if step == "initialize":
        _events[name] = Event(bridge)
    event = _events[name]
    try:
        if step == "execute":
            _algorithms[name].execute(event)
        elif step == "initialize":
            configurable = TauReco.allConfigurables[name]
            _algorithms[name] = configurable.Algorithm(configurable)
        elif name in _algorithms:
            _algorithms[name].finalize()
    except TaurecoError as error:
        event.report(ERROR, reworded(str(error), _SPELLINGS))
    except BaseException:
        event.report(ERROR, traceback.format_exc())
    else:
        return True
    return False


# ctypes takes Python's lock, which k4run has released.
@ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_void_p)
def _call(name: bytes, step: bytes, bridge: int, is_done: int) -> None:
    ctypes.c_bool.from_address(is_done).value = _do(name.decode(), step.decode(), bridge)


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
        if self.Algorithm is not TauAlgorithm:
            # For the subclass's own code. It cannot be imported once a file has been opened.
            importlib.import_module("edm4hep")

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
        return _CPP_TYPE

    def getValuedProperties(self) -> dict[str, object]:
        """Adds what the multithreaded scheduler needs to order the algorithms."""
        # Gaudi asks for these just before it starts, so --help need not wait for the compiler.
        declare("store.h").register_bridge(_CPP_TYPE, ctypes.cast(_call, ctypes.c_void_p).value)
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
