// Moves numbers between EDM4hep objects and flat tables. A Python loop would take 80 times as long.
#pragma once
#include "edm4hep/ClusterCollection.h"
#include "edm4hep/MCParticleCollection.h"
#include "edm4hep/ParticleIDCollection.h"
#include "edm4hep/RecoMCParticleLinkCollection.h"
#include "edm4hep/ReconstructedParticleCollection.h"
#include "edm4hep/TrackCollection.h"
#include "edm4hep/VertexCollection.h"
#include <map>
#include <memory>
#include <vector>
R__LOAD_LIBRARY(libedm4hep)

namespace taureco_glue {
using Particles = edm4hep::ReconstructedParticleCollection;
using Tracks = edm4hep::TrackCollection;
using Clusters = edm4hep::ClusterCollection;
using Generated = edm4hep::MCParticleCollection;

inline void discard(uintptr_t made) { delete reinterpret_cast<podio::CollectionBase*>(made); }

// One event's collections, by taureco's IDs. The column orders are listed in tables.py.
struct Event {
  std::map<unsigned, const podio::CollectionBase*> collections;
  std::map<unsigned, std::unique_ptr<podio::CollectionBase>> made;
  std::vector<double> table;
  Event() = default;
  Event(const Event&) = delete;

  void add(unsigned id, const podio::CollectionBase& collection) { collections[id] = &collection; }
  template <class C> const C& get(double id) { return dynamic_cast<const C&>(*collections.at(id)); }
  template <class C> auto object(const double* link) { return get<C>(link[1])[link[0]]; }
  template <class... T> void row(T... values) { (table.push_back(values), ...); }
  void copy(double* target) { std::copy(table.begin(), table.end(), target); }

  // By identity: collections that were made earlier in the same job have no podio ID yet.
  template <class C, class Range> void links(const Range& objects) {
    for (const auto target : objects) {
      const size_t index = target.isAvailable() ? target.getObjectID().index : -1;
      unsigned owner = 0;
      for (const auto& [id, base] : collections) {
        const auto* c = dynamic_cast<const C*>(base);
        if (c && !c->isSubsetCollection() && index < c->size() && (*c)[index] == target) owner = id;
      }
      row(owner ? index : 0, owner);
    }
  }

  size_t read(unsigned id, const std::string& part) {
    table.clear();
    const auto* base = collections.at(id);
    if (const auto* particles = dynamic_cast<const Particles*>(base)) {
      if (part == "objIdx") links<Particles>(*particles);
      for (const auto p : *particles) {
        const auto &m = p.getMomentum(), &r = p.getReferencePoint();
        if (part == "") row(m.x, m.y, m.z, r.x, r.y, r.z, p.getCharge(), p.getMass(), p.getEnergy(),
                            p.getPDG(), p.tracks_size(), p.clusters_size(), p.particles_size());
        if (part == "tracks") links<Tracks>(p.getTracks());
        if (part == "clusters") links<Clusters>(p.getClusters());
        if (part == "particles") links<Particles>(p.getParticles());
      }
    } else if (const auto* tracks = dynamic_cast<const Tracks*>(base)) {
      for (const auto track : *tracks) {
        if (part == "") row(track.trackStates_size());
        else for (const auto& s : track.getTrackStates()) {
          const auto& r = s.referencePoint;
          row(s.location, s.D0, s.phi, s.omega, s.Z0, s.tanLambda, r.x, r.y, r.z);
          for (const float value : s.covMatrix.values) row(value);
        }
      }
    } else if (const auto* clusters = dynamic_cast<const Clusters*>(base)) {
      for (const auto cluster : *clusters) {
        if (part == "") row(cluster.getEnergy(), cluster.subdetectorEnergies_size());
        else for (const float value : cluster.getSubdetectorEnergies()) row(value);
      }
    } else if (const auto* generated = dynamic_cast<const Generated*>(base)) {
      for (const auto p : *generated) {
        const auto &m = p.getMomentum(), &v = p.getVertex();
        if (part == "") row(p.getPDG(), p.getGeneratorStatus(), p.getCharge(), p.getMass(),
                            m.x, m.y, m.z, v.x, v.y, v.z, p.daughters_size());
        else links<Generated>(p.getDaughters());
      }
    } else for (const auto vertex : get<edm4hep::VertexCollection>(id)) {
      const auto& x = vertex.getPosition();
      row(vertex.getType(), x.x, x.y, x.z);
      for (const float value : vertex.getCovMatrix().values) row(value);
    }
    return table.size();
  }

  // Python gets only addresses: binding the collections' classes would add a second to the start.
  void make(unsigned id, const std::string& type, bool is_subset, size_t count, const double* t) {
    if (type == "particle") make_one<Particles>(id, is_subset, count, t);
    if (type == "vertex") make_one<edm4hep::VertexCollection>(id, is_subset, count, t);
    if (type == "id") make_one<edm4hep::ParticleIDCollection>(id, is_subset, count, t);
    if (type == "link") make_one<edm4hep::RecoMCParticleLinkCollection>(id, is_subset, count, t);
  }
  uintptr_t release(unsigned id) { return reinterpret_cast<uintptr_t>(made.at(id).release()); }
  template <class C> void make_one(unsigned id, bool is_subset, size_t count, const double* t) {
    auto* out = new C();
    made[id].reset(out);
    out->setSubsetCollection(is_subset);
    write(*out, count, t);
    add(id, *out);
  }

  // Each of these reads `count` objects from a flat table; a list is preceded by its length.
  void write(Particles& out, size_t count, const double* t) {
    for (; count--; ) {
      if (out.isSubsetCollection()) { out.push_back(object<Particles>(t)); t += 2; continue; }
      auto p = out.create();
      p.setPDG(t[0]); p.setEnergy(t[1]); p.setMomentum({float(t[2]), float(t[3]), float(t[4])});
      p.setCharge(t[5]); p.setMass(t[6]); p.setGoodnessOfPID(t[7]);
      if (t[8] >= 0) p.setDecayVertex(object<edm4hep::VertexCollection>(t + 8));
      t += 10;
      for (int n = *t++; n--; t += 2) p.addToTracks(object<Tracks>(t));
      for (int n = *t++; n--; t += 2) p.addToParticles(object<Particles>(t));
    }
  }
  void write(edm4hep::VertexCollection& out, size_t count, const double* t) {
    for (; count--; ) {
      auto v = out.create();
      v.setType(t[0]); v.setChi2(t[1]); v.setNdf(t[2]);
      v.setPosition({float(t[3]), float(t[4]), float(t[5])});
      std::copy(t + 6, t + 12, v.getCovMatrix().values.begin());
      t += 12;
      for (int n = *t++; n--; t += 2) v.addToParticles(object<Particles>(t));
    }
  }
  void write(edm4hep::ParticleIDCollection& out, size_t count, const double* t) {
    for (; count--; ) {
      auto id = out.create();
      id.setType(t[0]); id.setPDG(t[1]); id.setAlgorithmType(t[2]); id.setLikelihood(t[3]);
      id.setParticle(object<Particles>(t + 4));
      t += 6;
      for (int n = *t++; n--; ) id.addToParameters(*t++);
    }
  }
  void write(edm4hep::RecoMCParticleLinkCollection& out, size_t count, const double* t) {
    for (; count--; t += 5) {
      auto link = out.create();
      link.setWeight(t[0]); link.setFrom(object<Particles>(t + 1)); link.setTo(object<Generated>(t + 3));
    }
  }
};
}
