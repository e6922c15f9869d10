import { expect } from 'vitest';
import { CONFIG_MAPS, CRDS, resource, typeMeta } from '@/lib/kube/resources';
import { crdVersions } from '../support/inside';
import { kubectl } from '../support/kube';
import { at, onPlane, planned } from './calls';
import type { World } from './world';

/* The operations that write inside control planes: those of people with kubectl, of controllers and of an add-on. */

const WIDGETS = resource('example.com/v1', 'Widget', 'widgets');
export const CRD = 'widgets.example.com';
const CRD_SPEC = {
  group: 'example.com',
  scope: 'Namespaced',
  names: { kind: 'Widget', plural: 'widgets' },
  versions: crdVersions(['v1']),
};

const ADDON = '/addons/platform';
/** People write this very CRD and this ConfigMap too, so letting go of either must keep their data. */
const ADDON_OBJECTS = [
  { ...typeMeta(CRDS), metadata: { name: CRD }, spec: CRD_SPEC },
  { ...typeMeta(CONFIG_MAPS), metadata: { namespace: 'default', name: 'object-0' }, data: { from: 'platform' } },
];
const ADDON_ROLE = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'platform' } };

/** The other writes use the shared kubeconfig, which no freeze stops. This one goes through the proxy. */
function writeWhileFrozen(world: World, plane) {
  return {
    label: `kubectl: delete every ConfigMap in the frozen ${plane.key}`,
    async act() {
      const { kubeconfig } = (await world.as('admin').post(`${at(plane)}/access`, { level: 'admin' })).body;
      const { output } = await kubectl(kubeconfig, ['delete', 'configmaps', '--all']);
      expect(output).toMatch(/is frozen|No resources found/);
    },
  };
}

/** With kubectl: a new ConfigMap or Widget, or a new version of one. */
function write(world: World, plane, kind) {
  if (plane.isFrozen) return writeWhileFrozen(world, plane);
  const metadata = { namespace: 'default', name: `object-${world.roll(4)}`, labels: { version: world.name('marker') } };
  return {
    label: `kubectl: apply the ${kind.kind} ${metadata.name} in ${plane.key}`,
    async act() {
      const client = await world.enter(plane);
      if (kind === WIDGETS && !world.state.objects.has(`${plane.path} CustomResourceDefinition ${CRD}`)) {
        const labels = { version: world.name('marker') };
        await client.apply(CRDS, { metadata: { name: CRD, labels }, spec: CRD_SPEC });
      }
      await world.until('the write', () => client.apply(kind, { metadata }).catch(() => false));
      return [{ type: 'erased', what: kind.kind, names: [`default/${metadata.name}`] }];
    },
  };
}

const controllersOf = async (world: World, plane) => (await world.as('admin').get(at(plane))).body.controllers;

/** With kubectl: a ConfigMap whose owner does not exist. It stays for as long as no garbage collector runs. */
async function writeOrphan(world: World, plane) {
  if (plane.isFrozen || (await controllersOf(world, plane)).state !== 'Off') return undefined;
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'gone', uid: world.name('uid') }];
  const labels = { version: world.name('marker') };
  const metadata = { namespace: 'default', name: world.name('orphan'), labels, ownerReferences };
  return {
    label: `kubectl: create the ConfigMap ${metadata.name}, whose owner is gone, in ${plane.key}`,
    async act() {
      const client = await world.enter(plane);
      await world.until('the write', () => client.apply(CONFIG_MAPS, { metadata }).catch(() => false));
    },
  };
}

function startControllers(world: World, plane) {
  const haveActed = async () => {
    await world.until('the controllers to run', async () => (await controllersOf(world, plane)).state === 'Running');
    const client = await world.enter(plane);
    const isOrphan = ({ metadata }) => metadata.ownerReferences?.some(({ name }) => name === 'gone');
    await world.until('the orphans to go', async () => !(await client.list(CONFIG_MAPS)).items.some(isOrphan));
  };
  return planned(
    world,
    world.someone('owner', plane.namespace),
    'POST',
    `${at(plane)}/controllers`,
    undefined,
    haveActed,
  );
}

export const hasItsAddons = async (world: World, plane) =>
  (await world.as('admin').get(at(plane))).body.addons.every(({ state }) => ['Applied', 'Missing'].includes(state));

/** A change that a rollout follows. It has ended when no control plane waits to get or to lose the add-on. */
function rolledOut(world: World, method, path, body = undefined) {
  const admin = world.as('admin');
  return planned(world, 'admin', method, path, body, () =>
    world.until('the rollout to end', async () => {
      const { rollout } = (await admin.get(ADDON)).body;
      const settled = await Promise.all(
        world.state.planes.map((plane) => plane.isFrozen || hasItsAddons(world, plane)),
      );
      return (rollout?.phase ?? 'Complete') === 'Complete' && settled.every(Boolean);
    }),
  );
}

function writeAddon(world: World) {
  const objects = [ADDON_ROLE, ...ADDON_OBJECTS.filter(() => world.roll(3) > 0)];
  const manifests = objects.map((object) => JSON.stringify(object)).join('\n---\n');
  return rolledOut(world, 'PUT', ADDON, { manifests, selector: world.pick([{}, {}, null]) });
}

/** Each with its weight. */
export const INSIDE = {
  'write a ConfigMap': [5, onPlane((world, plane) => write(world, plane, CONFIG_MAPS))],
  'write a Widget': [4, onPlane((world, plane) => write(world, plane, WIDGETS))],
  'write an orphan': [1, onPlane(writeOrphan)],
  'start the controllers': [1, onPlane(startControllers)],
  'write the add-on': [2, writeAddon],
  'delete the add-on': [1, (world: World) => rolledOut(world, 'DELETE', ADDON)],
  'name the add-on in the class': [
    1,
    (world: World) => rolledOut(world, 'PATCH', '/classes/shared', { addons: world.pick([['platform'], null]) }),
  ],
};
