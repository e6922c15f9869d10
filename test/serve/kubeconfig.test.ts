import { beforeAll, describe, expect, it } from 'vitest';
import { writeKubeconfig } from '@/lib/control-planes/kubeconfig';
import { SECRETS } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { cp, refusal } from '../support/api';
import { addPlane, addSecrets, admin, alice, cluster, one, useWorld } from './world';

useWorld();
beforeAll(async () => {
  await addSecrets();
  await addPlane('team-a', { name: 'marker', clusterPath: 'marker' });
});

describe('a kubeconfig', () => {
  const url = `${cp('team-a', 'marker')}/kubeconfig`;
  const secret = { namespace: 'default', name: 'issued' };
  /** Writes the Secret as kplane's operator would for an Endpoint with these URLs. */
  const issue = async (internal, external) => {
    const file = (server) =>
      btoa(
        writeKubeconfig(
          { cluster: { server }, user: { token: 'credential', exec: { command: 'evil' } } },
          'controlplane',
          'admin',
        ),
      );
    await cluster.admin.apply(SECRETS, {
      metadata: secret,
      data: { kubeconfig: file(internal), 'kubeconfig-external': file(external) },
    });
  };

  it('comes from the Secret that status names, external unless asked otherwise', async () => {
    expect(refusal(await alice.get(url))).toEqual([409, 'KubeconfigUnavailable', undefined]);
    await cluster.admin.patch(
      CONTROL_PLANES,
      { namespace: 'team-a', name: 'marker' },
      { status: { kubeconfigSecretRef: secret } },
      { subresource: 'status' },
    );
    await issue('https://inside/clusters/marker/control-plane', 'https://outside');
    const { text, headers } = await alice.get(url);
    expect(text).toContain('server: https://outside\n');
    expect(text).not.toContain('evil');
    expect(headers.get('cache-control')).toContain('no-store');
    expect((await alice.get(`${url}?endpoint=internal`)).text).toContain('server: https://inside/');
    expect(refusal(await one.as('viewer').get(url))).toEqual([403, 'Forbidden', undefined]);
    expect(refusal(await one.as('viewer').get(`${url}/info`))).toEqual([403, 'Forbidden', undefined]);
  });

  it("is withheld from a tenant when it leads to another's path", async () => {
    await issue('https://inside/clusters/contested/control-plane', 'https://outside');
    expect(refusal(await alice.get(url))).toEqual([409, 'KubeconfigUnavailable', undefined]);
    expect((await admin.get(url)).status).toBe(200);
  });
});
