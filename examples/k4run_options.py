"""taureco in your own options file. Needs a Key4hep release.

k4run examples/k4run_options.py --IOSvc.Input examples/zh.edm4hep.root
"""

from Configurables import EventDataSvc
from k4FWCore import ApplicationMgr, IOSvc
from taureco_key4hep.gaudi import TauReco

IOSvc("IOSvc", Output="taus.root")
taus = TauReco("TauReco", WorkingPoint="medium", Exclude=["Muon"])
ApplicationMgr(TopAlg=[taus], EvtSel="NONE", EvtMax=-1, ExtSvc=[EventDataSvc("EventDataSvc")])
