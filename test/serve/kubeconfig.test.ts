import { beforeAll, describe, expect, it } from 'vitest';
import { SECRETS } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { writeKubeconfig } from '@/server/kube/kubeconfig-file';
import { cp, refusal } from '../support/api';
import { addPlane, addSecrets, admin, cluster, one, useWorld } from './world';

useWorld();

let alice;
beforeAll(async () => {
  await addSecrets();
  await addPlane('team-a', { name: 'marker', clusterPath: 'marker' });
  alice = (await cluster.app(['--shared-kubeconfig=on'])).as('alice');
});

describe('the shared kubeconfig', () => {
  const url = `${cp('team-a', 'marker')}/kubeconfig`;
  const secret = { namespace: 'default', name: 'issued' };
  /** Writes the Secret as kplane's operator would for an Endpoint with these URLs. */
  const issue = async (internal, external) => {
    const file = (server) =>
      btoa(
        writeKubeconfig({ cluster: { server }, user: { token: 'credential' } }, 'controlplane', 'admin').replace(
          / +token: /,
          (line) => `${line.replace('token', 'exec')}{ command: evil }\n${line}`,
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

  it('never reaches a member by default, not even where no personal one can be made', async () => {
    const readOnly = await cluster.app(['--read-only']);
    for (const suffix of ['', '?endpoint=internal', '/info']) {
      expect(refusal(await one.as('owner').get(url + suffix))[1]).toBe('OriginNotAllowed');
      expect((await readOnly.as('owner').get(url + suffix)).body.error.message).toContain('--shared-kubeconfig on');
    }
    await expect(cluster.clientOf('owner').get(SECRETS, secret)).rejects.toMatchObject({ status: 403 });
    expect((await admin.get(url)).text).toContain('token: credential');
  });

  it("is withheld from a tenant when it leads to another's path", async () => {
    await issue('https://inside/clusters/contested/control-plane', 'https://outside');
    expect(refusal(await alice.get(url))).toEqual([409, 'KubeconfigUnavailable', undefined]);
    expect((await admin.get(url)).status).toBe(200);
  });
});
