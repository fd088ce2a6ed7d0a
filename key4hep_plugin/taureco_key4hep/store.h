// Gaudi's event store and k4FWCore's metadata, which have no Python interface.
#pragma once
#include "GaudiKernel/AnyDataWrapper.h"
#include "GaudiKernel/Bootstrap.h"
#include "GaudiKernel/IDataManagerSvc.h"
#include "GaudiKernel/IDataProviderSvc.h"
#include "GaudiKernel/IRegistry.h"
#include "GaudiKernel/ISvcLocator.h"
#include "k4FWCore/DataWrapper.h"
#include "k4FWCore/IMetadataSvc.h"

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
  auto slot = std::make_unique<Slot>(std::make_unique<C>(std::move(collection)));
  return store->registerObject("/Event/" + name, slot.get()) && slot.release();
}
template <class T> void put_metadata(const std::string& name, const std::vector<T>& values) {
  Gaudi::svcLocator()->service<IMetadataSvc>("MetadataSvc")->put(name, values);
}
}
