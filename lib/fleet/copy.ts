import { Fleet } from './fleet';

/** A fleet to try changes on. Its stores are its own, and the objects in them are shared. */
export function copyOf(fleet: Fleet): Fleet {
  const copy = new Fleet(fleet.naming.profile);
  copy.setPrefix(fleet.naming.prefix);
  copy.ancestorsOf = fleet.ancestorsOf;
  // Classes first, since each one that came later would rebuild the index of hostnames.
  copy.classes.replace([...fleet.classes.values()]);
  copy.namespaces.replace([...fleet.namespaces.values()]);
  copy.controlPlanes.replace([...fleet.controlPlanes.values()]);
  copy.endpoints.replace([...fleet.endpoints.values()]);
  copy.registrations.replace([...fleet.registrations.values()]);
  copy.routes.replace([...fleet.routes.values()]);
  copy.claimRecords.replace([...fleet.claimRecords.values()]);
  copy.blueprints.replace([...fleet.blueprints.values()]);
  copy.clusterBlueprints.replace([...fleet.clusterBlueprints.values()]);
  return copy;
}
