"""A Gaudi job as an algorithm sees it: its event store, metadata and messages."""

from taureco.edm4hep.metadata import Parameters
from taureco.errors import MissingExtraError, OutputError
from taureco_key4hep.finder import PodioCollection
from taureco_key4hep.glue import declare

_KNOWN_STORES = ("EvtDataSvc", "HiveWhiteBoard", "PodioDataSvc")


class Event:
    """Gaudi's event store, with the methods of a `podio.Frame`."""

    def __init__(self, bridge: int) -> None:
        """`bridge` is the address of the C++ algorithm."""
        import ROOT

        self._job, self._bind = declare("store.h").Job(bridge), ROOT.bind_object
        self._base_class = ROOT.podio.CollectionBase

    def getAvailableCollections(self) -> list[str]:
        return str(self._job.names()).split("/")[1:]

    def get(self, name: str) -> PodioCollection:
        return self._bind(self._address(name), self._base_class, cast=True)

    def get_untyped(self, name: str) -> PodioCollection:
        """As a `podio::CollectionBase`, which spares ROOT a second of binding EDM4hep's classes."""
        return self._bind(self._address(name), self._base_class)

    def _address(self, name: str) -> int:
        if not (address := self._job.get(name)):
            raise KeyError(f"the event has no collection {name}")
        return address

    def put(self, collection: PodioCollection, name: str) -> None:
        """The collection is empty afterwards."""
        self.take_over(declare("store.h").moved[type(collection)](collection), name)

    def take_over(self, address: int, name: str) -> None:
        if not self._job.put(name, address):
            raise OutputError(f"the event already has a collection {name}; choose another Output")

    def check_is_known(self) -> None:
        """Another store might take the taus and never write them."""
        if (found := str(self._job.store_class())) not in _KNOWN_STORES:
            raise MissingExtraError(
                f"the event store {found} is not supported; use EventDataSvc or HiveWhiteBoard "
                "with IOSvc, or k4DataSvc"
            )

    def put_metadata(self, parameters: Parameters) -> None:
        for kind, put in (("Int", self._job.put_int), ("String", self._job.put_string)):
            for name, values in parameters[kind].items():
                put(name, values)

    def report(self, level: int, text: str) -> None:
        self._job.report(level, text)
