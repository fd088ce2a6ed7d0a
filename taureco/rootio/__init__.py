"""ROOT bytes: a basket reader and a small TTree writer that know nothing of podio or taus.

Names such as `fNbytes` are those of ROOT's own classes. ROOT describes its records in the folder
io/doc/TFile of its sources, and each class in its reference guide, https://root.cern/doc/master/.
"""
