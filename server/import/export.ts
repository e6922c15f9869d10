import { setImmediate } from 'node:timers/promises';
import type { Download } from '@/lib/contract/call';
import type { FleetView } from '@/lib/fleet/view';
import { MAX_IMPORT_BYTES, MAX_IMPORT_OBJECTS } from '@/lib/import/api';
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
  const allowed: Section[] = [];
  for (const [resource, objects] of sections) {
    const denial = resource !== main && (await actor.denial(permission('list', resource, { namespace })));
    if (denial) omissions.push(`# ${resource.kind} objects are left out. ${denial}\n`);
    else allowed.push([resource, exportable(resource, objects)]);
  }
  const fileName = `${[namespace ?? 'platform', name].filter(Boolean).join('_')}.yaml`;
  return { fileName, text: piecesOf(omissions.join(''), allowed) };
}

function ofNamespace(namespace: string | undefined, fleet: FleetView): Section[] {
  if (!namespace)
    return [
      [CLASSES, [...fleet.classes.values()]],
      [CLUSTER_BLUEPRINTS, [...fleet.clusterBlueprints.values()]],
    ];
  return [
    [BLUEPRINTS, fleet.blueprints.inNamespace(namespace)],
    [ENDPOINTS, fleet.endpoints.inNamespace(namespace)],
    [CONTROL_PLANES, fleet.controlPlanes.inNamespace(namespace)],
    [REGISTRATIONS, fleet.registrations.inNamespace(namespace)],
  ];
}

function ofControlPlane(controlPlane: ControlPlane, fleet: FleetView): Section[] {
  const registrations = fleet.registrationsOf(controlPlane.metadata);
  const endpoints = new Set([controlPlane, ...registrations].flatMap((user) => fleet.endpointOf(user) ?? []));
  return [
    [ENDPOINTS, [...endpoints]],
    [CONTROL_PLANES, [controlPlane]],
    [REGISTRATIONS, registrations],
  ];
}

/** Without it, an import would choose a new path, and lead to empty data. */
function withPath(controlPlane: ControlPlane): ControlPlane {
  return mergePatched(controlPlane, { spec: { virtual: { clusterPath: pathOf(controlPlane) } } });
}

function exportable(resource: Resource, objects: KubeObject[]): KubeObject[] {
  return objects
    .filter((object) => !object.metadata.deletionTimestamp && !(resource === ENDPOINTS && isGeneratedEndpoint(object)))
    .sort((a, b) => compareText(a.metadata.name, b.metadata.name));
}

const CUT = '# An import takes no more than this at once. Cut the file here, and import what follows afterwards.\n';

/** Other requests get their turn after each object. */
async function* piecesOf(header: string, sections: Section[]): AsyncGenerator<string> {
  let [separator, count, bytes] = [header, 0, 0];
  for (const [resource, objects] of sections) {
    for (const object of objects) {
      const whole = resource === CONTROL_PLANES ? withPath(object as ControlPlane) : object;
      const piece = separator + objectYaml({ ...portableForm(whole).object, ...typeMeta(resource) });
      const size = Buffer.byteLength(piece);
      if (count === MAX_IMPORT_OBJECTS || bytes + size > MAX_IMPORT_BYTES - 2 * CUT.length) {
        yield CUT;
        [count, bytes] = [0, 0];
      }
      yield piece;
      [separator, count, bytes] = ['---\n', count + 1, bytes + size];
      await setImmediate();
    }
  }
  if (count === 0) yield header;
}
