import { afterAll, beforeAll } from 'vitest';
import * as kinds from '@/lib/kube/resources';
import { bindRole } from '@/lib/install/roles';
import { apiAs } from '../support/api';
import { gainsAccess } from '../support/eventually';
import { addControlPlane } from '../support/inside';
import { addTenant } from '../support/kube';
import { startSandbox } from '../support/sandbox';

/* A sandbox with two tenants' control planes, team-a/one and team-b/two. */

const { SERVICE_ACCOUNTS } = kinds;

/** Other suites share the cores, and can hold a control plane up for longer than the default allows. */
export const PATIENT = '--explore-timeout=20';
export let sandbox, admin, owner, editor, viewer, one, two;

export const ask = (plane, what: string, query = {}, api = owner) =>
  api.get(`${plane.path}/${what}?${new URLSearchParams(query)}`);
export const resolved = async (plane, resolve: string) => {
  const { body } = await ask(plane, 'types', { resolve }, admin);
  const { group, version, scope, origin } = body.items?.[0] ?? {};
  return body.error?.code ?? `${group}/${version} ${scope} ${origin}`;
};

beforeAll(async () => {
  sandbox = await startSandbox('empty', { args: [PATIENT, '--shared-kubeconfig=on'] });
  admin = sandbox.as('platform-admin');
  await addTenant(sandbox.admin, 'team-a');
  await addTenant(sandbox.admin, 'team-b');
  [owner, editor, viewer] = await Promise.all(
    ['owner', 'editor', 'viewer'].map(async (name) => {
      const account = { namespace: 'team-a', name };
      await sandbox.admin.create(SERVICE_ACCOUNTS, { metadata: account });
      await sandbox.admin.create(
        kinds.ROLE_BINDINGS,
        bindRole(`planedeck-${name}`, { kind: 'ServiceAccount', ...account }, 'team-a'),
      );
      const path = kinds.resourcePath(SERVICE_ACCOUNTS, account, 'token');
      const { status } = await sandbox.admin.request({ method: 'POST', path, body: { spec: {} } });
      const api = apiAs(sandbox.url, status.token);
      await gainsAccess(api, 'team-a');
      return api;
    }),
  );
  [one, two] = await Promise.all([addControlPlane(owner, 'team-a', 'one'), addControlPlane(admin, 'team-b', 'two')]);
});
afterAll(() => sandbox?.stop());
