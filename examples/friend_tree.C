// A taus-only file as a friend of its input, in RDataFrame. No EDM4hep dictionary is needed.
//   taureco run examples/events.edm4hep.root -o friend.root --drop '*'
//   root -l -b -q 'examples/friend_tree.C("examples/events.edm4hep.root", "friend.root")'
void friend_tree(const char* events, const char* taus) {
  TChain chain("events"), friends("events");
  chain.Add(events);
  friends.Add(taus);
  chain.AddFriend(&friends, "reco");

  auto pairs = ROOT::RDataFrame(chain)
                   .Filter("reco.Taus.energy.size() == 2")
                   .Define("share", "Sum(reco.Taus.energy) / Sum(PandoraPFOs.energy)");
  printf("%llu events with two taus, which carry %.0f%% of the energy\n", *pairs.Count(),
         100 * *pairs.Mean("share"));
}
