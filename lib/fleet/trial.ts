import type { Claims } from '../claims/claim';
import type { HttpRoute } from '../gateway/kinds';
import type { KubeObject, Ref } from '../kube/object';
import type { Store } from '../kube/store';
import type { ControlPlane, Registration } from '../schemas/kplane';
import { WritableFleet, type Fleet } from './fleet';

/**
 * A fleet to try writes on, for the guards to judge. It holds only what is set in it and looks through to the live one
 * for the rest, so it costs the same beside a fleet of any size. Each lookup by index has to be overridden here.
 */
export class Trial extends WritableFleet {
  override readonly claims: Claims;

  constructor(private readonly live: Fleet) {
    super(live.naming.profile);
    this.setPrefix(live.naming.prefix);
    this.claims = live.claims;
    this.ancestorsOf = live.ancestorsOf;
    this.namespaces.under = live.namespaces;
    this.controlPlanes.under = live.controlPlanes;
    this.endpoints.under = live.endpoints;
    this.registrations.under = live.registrations;
    this.blueprints.under = live.blueprints;
    this.clusterBlueprints.under = live.clusterBlueprints;

    this.classes.replace([...live.classes.values()]);
    this.classes.subscribe((next, previous) => {
      if (!next || next.spec.gateway?.hostnameTemplate === previous?.spec.gateway?.hostnameTemplate) return;
      // The live index has them under their old hostnames, and a copy hides its original.
      for (const user of this.usersOfClass(next.metadata.name)) this.controlPlanes.set({ ...user });
    });
  }

  override usersOfPath(path: string): ControlPlane[] {
    return overlay(this.controlPlanes, super.usersOfPath(path), this.live.usersOfPath(path));
  }

  override usersOfClass(name: string): ControlPlane[] {
    return overlay(this.controlPlanes, super.usersOfClass(name), this.live.usersOfClass(name));
  }

  override recordersOfBlueprint(ref: Ref): ControlPlane[] {
    return overlay(this.controlPlanes, super.recordersOfBlueprint(ref), this.live.recordersOfBlueprint(ref));
  }

  override usersOfEndpoint(ref: Ref): ControlPlane[] {
    return overlay(this.controlPlanes, super.usersOfEndpoint(ref), this.live.usersOfEndpoint(ref));
  }

  override usersOfManagementNamespace(name: string): ControlPlane[] {
    const live = this.live.usersOfManagementNamespace(name);
    return overlay(this.controlPlanes, super.usersOfManagementNamespace(name), live);
  }

  override usersOfHostname(hostname: string): ControlPlane[] {
    return overlay(this.controlPlanes, super.usersOfHostname(hostname), this.live.usersOfHostname(hostname));
  }

  override registrationsOf(ref: Ref): Registration[] {
    return overlay(this.registrations, super.registrationsOf(ref), this.live.registrationsOf(ref));
  }

  override routesFor(hostname: string): HttpRoute[] {
    return this.live.routesFor(hostname);
  }
}

function overlay<T extends KubeObject>(store: Store<T>, own: T[], live: T[]): T[] {
  return [...own, ...live.filter((object) => store.get(object.metadata) === object)];
}
