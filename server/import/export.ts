import type { Download } from '@/lib/contract/call';
import type { Fleet } from '@/lib/fleet/fleet';
import { isGeneratedEndpoint, portableForm } from '@/lib/import/prepare';
import { objectYaml } from '@/lib/kube/manifest';
import { mergePatched } from '@/lib/kube/merge-patch';
import { compareText, type KubeObject, type Ref } from '@/lib/kube/object';
import { typeMeta, type Resource } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import { pathOf } from '@/lib/schemas/control-plane';
import { BLUEPRINTS, CLASSES, CLUSTER_BLUEPRINTS, CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Context } from '../cluster/cluster';
import { findControlPlane } from '../cluster/find';

type Section = [Resource, KubeObject[]];

/** One control plane, one namespace, or without either the platform's classes and ClusterBlueprints. */
export async function exportManifests(
  { cluster, actor }: Context,
  { namespace, name }: Partial<Ref>,
): Promise<Download> {
  const main = namespace ? CONTROL_PLANES : CLASSES;
  const opened = await cluster.open(actor, permission(name ? 'get' : 'list', main, { namespace, name }));
  const { fleet } = opened;
  const sections = name
    ? ofControlPlane(await findControlPlane(opened, { namespace, name }), fleet)
    : ofNamespace(namespace, fleet);

  const omissions: string[] = [];
  const documents: string[] = [];
  for (const [resource, objects] of sections) {
    const denial = resource !== main && (await actor.denial(permission('list', resource, { namespace })));
    if (denial) omissions.push(`# ${resource.kind} objects are left out. ${denial}\n`);
    else documents.push(...exported(resource, objects));
  }
  const fileName = `${[namespace ?? 'platform', name].filter(Boolean).join('_')}.yaml`;
  return { fileName, text: omissions.join('') + documents.join('---\n') };
}

function ofNamespace(namespace: string | undefined, fleet: Fleet): Section[] {
  if (!namespace)
    return [
      [CLASSES, [...fleet.classes.values()]],
      [CLUSTER_BLUEPRINTS, [...fleet.clusterBlueprints.values()]],
    ];
  return [
    [BLUEPRINTS, fleet.blueprints.inNamespace(namespace)],
    [ENDPOINTS, fleet.endpoints.inNamespace(namespace)],
    [CONTROL_PLANES, fleet.controlPlanes.inNamespace(namespace).map(withPath)],
    [REGISTRATIONS, fleet.registrations.inNamespace(namespace)],
  ];
}

function ofControlPlane(controlPlane: ControlPlane, fleet: Fleet): Section[] {
  const registrations = fleet.registrationsOf(controlPlane.metadata);
  const endpoints = new Set([controlPlane, ...registrations].flatMap((user) => fleet.endpointOf(user) ?? []));
  return [
    [ENDPOINTS, [...endpoints]],
    [CONTROL_PLANES, [withPath(controlPlane)]],
    [REGISTRATIONS, registrations],
  ];
}

/** Without it, an import would choose a new path, and lead to empty data. */
function withPath(controlPlane: ControlPlane): ControlPlane {
  return mergePatched(controlPlane, { spec: { virtual: { clusterPath: pathOf(controlPlane) } } });
}

function exported(resource: Resource, objects: KubeObject[]): string[] {
  return objects
    .filter((object) => !object.metadata.deletionTimestamp && !(resource === ENDPOINTS && isGeneratedEndpoint(object)))
    .sort((a, b) => compareText(a.metadata.name, b.metadata.name))
    .map((object) => objectYaml({ ...portableForm(object).object, ...typeMeta(resource) }));
}
