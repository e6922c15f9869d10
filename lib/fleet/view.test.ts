import { expect, test } from 'vitest';
import { Scene } from '../../test/support/scene';
import { viewOfFleet } from './view';

function twoTenants() {
  const scene = new Scene();
  scene.fleet.classes.set({ metadata: { name: 'shared' }, spec: {} });
  const paths = ['mine', 'theirs'].map((tenant) => {
    scene.register(`${tenant}/services`, 'dev');
    scene.fleet.blueprints.set({ metadata: { namespace: tenant, name: 'app' }, spec: {} });
    return scene.user.create(`${tenant}/dev`, { className: 'shared' });
  });
  return { fleet: scene.fleet, paths };
}

test.each([
  ['mine', true],
  ['theirs', false],
])('what a view of one tenant holds of %s', (namespace, isShown) => {
  const { fleet, paths } = twoTenants();
  const view = viewOfFleet(fleet, new Set(['mine']));
  const ref = { namespace, name: 'dev' };
  const stores = [view.controlPlanes, view.endpoints, view.registrations, view.blueprints];
  const answers = [
    ...stores.flatMap((store) => [[...store.values()], store.inNamespace(namespace)]),
    [...view.namespaces.values()],
    view.namespaces.get({ name: namespace }),
    view.controlPlanes.get(ref),
    view.usersOfClass('shared'),
    view.registrationsOf(ref),
    view.endpointOf(fleet.controlPlanes.get(ref)),
    paths.map((path) => view.claims.of(path)),
    view.claims.heldBy(fleet.claims.holderFor(ref)),
    [...view.tally.byNamespace.keys()],
  ];
  expect(answers.map((answer) => JSON.stringify(answer ?? '').includes(namespace))).toEqual(answers.map(() => isShown));
});
