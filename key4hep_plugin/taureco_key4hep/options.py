"""A ready job: k4run options.py --IOSvc.Input events.root --IOSvc.Output taus.root [--threads 4]"""

from Configurables import AvalancheSchedulerSvc, EventDataSvc, HiveSlimEventLoopMgr, HiveWhiteBoard
from k4FWCore import ApplicationMgr, IOSvc
from k4FWCore.parseArgs import parser

from taureco_key4hep.gaudi import TauReco

parser.add_argument("--threads", type=int, default=1, help="More than one may reorder the events")
threads = parser.parse_known_args()[0].threads

IOSvc("IOSvc", Input=["events.edm4hep.root"], Output="taus.root")
if threads > 1:
    AvalancheSchedulerSvc(ThreadPoolSize=threads)
    services = {
        "ExtSvc": [HiveWhiteBoard("EventDataSvc", EventSlots=threads, ForceLeaves=True)],
        "EventLoop": HiveSlimEventLoopMgr(SchedulerName="AvalancheSchedulerSvc"),
    }
else:
    services = {"ExtSvc": [EventDataSvc("EventDataSvc")]}
ApplicationMgr(TopAlg=[TauReco("TauReco")], EvtSel="NONE", EvtMax=-1, **services)
