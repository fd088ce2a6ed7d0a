"""An FCCAnalyses first stage that uses the taus beside the input's own branches.

taureco run '/path/to/wzp6_ee_mumuH_Htautau_ecm240/*.root' --format flat --exclude Muon \
    -o with_taus/wzp6_ee_mumuH_Htautau_ecm240/
fccanalysis run examples/fccanalyses_stage1.py
"""

processList = {"wzp6_ee_mumuH_Htautau_ecm240": {}}
inputDir = "with_taus"  # in place of prodTag
outputDir = "stage1"


class RDFanalysis:
    @staticmethod
    def analysers(df):
        return (
            df.Alias("Muon0", "Muon#0.index")
            .Define("n_muons", "Muon0.size()")
            .Define("good", "Tau_passes_medium == 1")
            .Filter("Sum(good) > 0")
            .Define("tau_pt", "hypot(Tau_px, Tau_py)[good]")
            .Define("tau_mode", "Tau_decay_mode[good]")
            # Each prong says which of the event's taus it belongs to.
            .Define("prong_energy", "TauProng_energy[Take(good, TauProng_owner)]")
        )

    @staticmethod
    def output():
        return ["n_muons", "tau_pt", "tau_mode", "prong_energy"]
