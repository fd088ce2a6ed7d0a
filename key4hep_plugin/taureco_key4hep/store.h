// Gaudi's event store and k4FWCore's metadata, which have no Python interface.
#pragma once
#include "Gaudi/Algorithm.h"
#include "GaudiKernel/AnyDataWrapper.h"
#include "GaudiKernel/Bootstrap.h"
#include "GaudiKernel/IDataManagerSvc.h"
#include "GaudiKernel/IDataProviderSvc.h"
#include "GaudiKernel/IRegistry.h"
#include "GaudiKernel/ISvcLocator.h"
#include "k4FWCore/DataWrapper.h"
#include "k4FWCore/IMetadataSvc.h"
// k4DataSvc, which k4FWCore had until 1.6, has its own wrappers and its own metadata frame.
#if __has_include("k4FWCore/PodioDataSvc.h")
#include "k4FWCore/PodioDataSvc.h"
R__LOAD_LIBRARY(libk4FWCore)
#define TAURECO_HAS_K4DATASVC
#endif

namespace taureco_glue {
using Slot = AnyDataWrapper<std::unique_ptr<podio::CollectionBase>>;

inline const podio::CollectionBase* unwrap(DataObject* object) {
  if (auto slot = dynamic_cast<Slot*>(object)) return slot->getData().get();
  auto legacy = dynamic_cast<DataWrapperBase*>(object);
  return legacy ? legacy->collectionBase() : nullptr;
}
// The collections' names, each after a slash.
inline std::string names(IDataProviderSvc* store) {
  std::vector<IRegistry*> leaves;
  DataObject* root = nullptr;
  if (store->retrieveObject("/Event", root)) SmartIF<IDataManagerSvc>(store)->objectLeaves(root, leaves).ignore();
  std::string joined;
  for (const auto* leaf : leaves) if (unwrap(leaf->object())) joined += leaf->name();
  return joined;
}
inline const podio::CollectionBase* get(IDataProviderSvc* store, const std::string& name) {
  DataObject* object = nullptr;
  return store->retrieveObject("/Event/" + name, object) ? unwrap(object) : nullptr;
}
template <class C> bool put(IDataProviderSvc* store, const std::string& name, C& collection) {
  if (get(store, name)) return false;
#ifdef TAURECO_HAS_K4DATASVC
  if (dynamic_cast<PodioDataSvc*>(store)) {  // it takes over the wrapper and the collection
    auto* wrapper = new DataWrapper<C>();
    wrapper->setData(new C(std::move(collection)));
    return store->registerObject("/Event", "/" + name, wrapper).isSuccess();
  }
#endif
  auto slot = std::make_unique<Slot>(std::make_unique<C>(std::move(collection)));
  return store->registerObject("/Event/" + name, slot.get()) && slot.release();
}
template <class T> void put_metadata(IDataProviderSvc* store, const std::string& name, const std::vector<T>& values) {
#ifdef TAURECO_HAS_K4DATASVC
  if (auto* service = dynamic_cast<PodioDataSvc*>(store)) return service->getMetaDataFrame().putParameter(name, values);
#endif
  Gaudi::svcLocator()->service<IMetadataSvc>("MetadataSvc")->put(name, values);
}
inline void report(const Gaudi::Algorithm& algorithm, int level, const std::string& text) {
  algorithm.msgStream(MSG::Level(level)) << text << endmsg;
}
}
