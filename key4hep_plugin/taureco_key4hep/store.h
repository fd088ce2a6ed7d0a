// A Gaudi algorithm that calls Python, and the event store and metadata, which Python cannot reach.
// Objects cross as addresses: binding their classes would add seconds to the start.
#pragma once
#pragma cling optimize(0)
#include "GaudiKernel/Algorithm.h"
#include "GaudiKernel/AnyDataWrapper.h"
#include "GaudiKernel/IDataManagerSvc.h"
#include "GaudiKernel/IRegistry.h"
#include "k4FWCore/DataWrapper.h"
#include "k4FWCore/IMetadataSvc.h"
// Named, or ROOT would search every library for the symbols.
R__LOAD_LIBRARY(libGaudiKernel)
R__LOAD_LIBRARY(libpodio)
// k4DataSvc, which k4FWCore had until 1.6, has its own wrappers and its own metadata frame.
#if __has_include("k4FWCore/PodioDataSvc.h")
#include "k4FWCore/PodioDataSvc.h"
R__LOAD_LIBRARY(libk4FWCore)
#define TAURECO_HAS_K4DATASVC
#endif

namespace taureco_glue {
using Base = podio::CollectionBase;
using Slot = AnyDataWrapper<std::unique_ptr<Base>>;
using SharedSlot = AnyDataWrapper<std::shared_ptr<Base>>;  // of k4FWCore 1.1.0

inline void (*call_python)(const char* name, const char* step, void* bridge, bool* is_done);

struct Bridge : Algorithm {
  using Algorithm::Algorithm;
  StatusCode call(const char* step) {
    bool is_done = false;  // it stays so if Python is interrupted
    call_python(name().c_str(), step, this, &is_done);
    return is_done ? StatusCode::SUCCESS : StatusCode::FAILURE;
  }
  StatusCode initialize() override { return call("initialize"); }
  StatusCode execute() override { return call("execute"); }
  StatusCode finalize() override { return call("finalize"); }
};
// Not inline, so that it is compiled here, without the optimiser.
void register_bridge(const std::string& type, uintptr_t callback) {
  call_python = reinterpret_cast<decltype(call_python)>(callback);
  static Gaudi::PluginService::DeclareFactory<Bridge> factory{type};
}
template <class C> uintptr_t moved(C& collection) {
  return reinterpret_cast<uintptr_t>(static_cast<Base*>(new C(std::move(collection))));
}

struct Job {
  Bridge* bridge;
  IDataProviderSvc* store;
  bool has_shared_slots = false;
  Job(uintptr_t address) : bridge(reinterpret_cast<Bridge*>(address)), store(bridge->evtSvc()) {}

  void report(int level, const std::string& text) { bridge->msgStream(MSG::Level(level)) << text << endmsg; }
  std::string store_class() {
#ifdef TAURECO_HAS_K4DATASVC
    if (dynamic_cast<PodioDataSvc*>(store)) return "PodioDataSvc";
#endif
    return System::typeinfoName(typeid(*store));
  }
  const Base* unwrap(DataObject* object) {
    if (auto slot = dynamic_cast<Slot*>(object)) return slot->getData().get();
    if (auto slot = dynamic_cast<SharedSlot*>(object)) return has_shared_slots = true, slot->getData().get();
    auto legacy = dynamic_cast<DataWrapperBase*>(object);
    return legacy ? legacy->collectionBase() : nullptr;
  }
  // The collections' names, each after a slash.
  std::string names() {
    std::vector<IRegistry*> leaves;
    DataObject* root = nullptr;
    if (store->retrieveObject("/Event", root)) SmartIF<IDataManagerSvc>(store)->objectLeaves(root, leaves).ignore();
    std::string joined;
    for (const auto* leaf : leaves) if (unwrap(leaf->object())) joined += leaf->name();
    return joined;
  }
  uintptr_t get(const std::string& name) {
    DataObject* object = nullptr;
    return store->retrieveObject("/Event/" + name, object) ? reinterpret_cast<uintptr_t>(unwrap(object)) : 0;
  }
  // The store takes over the collection.
  bool put(const std::string& name, uintptr_t address) {
    std::unique_ptr<Base> collection(reinterpret_cast<Base*>(address));
    if (get(name)) return false;
#ifdef TAURECO_HAS_K4DATASVC
    if (dynamic_cast<PodioDataSvc*>(store)) {
      auto* wrapper = new DataWrapper<Base>();
      wrapper->setData(collection.release());
      return store->registerObject("/Event", "/" + name, wrapper).isSuccess();
    }
#endif
    DataObject* slot = has_shared_slots ? static_cast<DataObject*>(new SharedSlot(std::move(collection)))
                                        : new Slot(std::move(collection));
    return store->registerObject("/Event/" + name, slot).isSuccess();
  }
  template <class T> void put_metadata(const std::string& name, const std::vector<T>& values) {
#ifdef TAURECO_HAS_K4DATASVC
    if (auto* service = dynamic_cast<PodioDataSvc*>(store)) return service->getMetaDataFrame().putParameter(name, values);
#endif
    bridge->serviceLocator()->service<IMetadataSvc>("MetadataSvc")->put(name, values);
  }
  void put_int(const std::string& name, const std::vector<int>& values) { put_metadata(name, values); }
  void put_string(const std::string& name, const std::vector<std::string>& values) { put_metadata(name, values); }
};
}
