import { request } from 'node:http';
import { describe, expect, it, vi } from 'vitest';
import { SECRETS } from '@/lib/kube/resources';
import { recordRef, STATE_NAMESPACE } from '@/lib/state';
import { LOGIN_FORMAT, loginId, Logins } from '@/server/sign-in/logins';
import { apiAs, cp, refusal } from '../support/api';
import { SERVICE_ACCOUNT } from '../support/chart';
import { BIG_TOKEN } from '../support/shared';
import { alice, cluster, one, two, useWorld } from './world';

useWorld({ built: true });

describe('signing in', () => {
  it('is needed for everything but the health checks', async () => {
    for (const token of [undefined, 'wrong']) {
      for (const path of ['/control-planes', '/events', '/classes', '/session'])
        expect(refusal(await apiAs(one.url, token).get(path))).toEqual([401, 'Unauthenticated', undefined]);
    }
    expect((await fetch(`${one.url}/names?name=x`, { redirect: 'manual' })).headers.get('location')).toBe(
      '/sign-in?next=%2Fnames%3Fname%3Dx',
    );
    for (const path of ['/healthz', '/readyz', '/favicon.ico'])
      expect((await fetch(one.url + path, { redirect: 'manual' })).status).toBe(200);
    expect((await apiAs(one.url).get('/sign-in')).body.users).toEqual([]);
    expect((await apiAs(one.url).post('/sign-in', { user: 'admin' })).status).toBe(401);
  });

  it('gives a small cookie for a large token, good on both processes until sign-out', async () => {
    const { headers } = await apiAs(one.url).post('/sign-in', { token: BIG_TOKEN });
    expect(headers.get('set-cookie')).toMatch(/^\w+=[\w-]{43};.*HttpOnly/);
    const value = /=([\w-]+)/.exec(headers.get('set-cookie'))[1];
    const session = (method, { url }) =>
      apiAs(url).call(method, '/session', undefined, { Cookie: `planedeck_login_${new URL(url).port}=${value}` });
    expect((await session('GET', two)).body.user).toBe('big');
    const [stored] = (await cluster.admin.list(SECRETS, { namespace: STATE_NAMESPACE })).items;
    expect(Object.values(stored.data).map(atob).join()).not.toContain('xxxxxxxx');

    await session('DELETE', one);
    expect((await session('GET', one)).status).toBe(401);
    await expect.poll(async () => (await session('GET', two)).status).toBe(401);
  });

  it('works once by the printed link', async () => {
    const [link] = await one.printed(/http:\S+code=\S+/);
    const follow = async () => (await fetch(link, { redirect: 'manual' })).headers.get('set-cookie');
    const cookie = (await follow()).split(';')[0];
    expect((await apiAs(one.url).call('GET', '/session', undefined, { Cookie: cookie })).body.user).toBe(
      SERVICE_ACCOUNT,
    );
    expect(await follow()).toBeNull();
  });

  it('is refused from other sites and under other host names', async () => {
    const reply = await alice.call('POST', cp('team-a'), { name: 'forged' }, { Origin: 'http://127.0.0.1:1' });
    expect(refusal(reply)).toEqual([403, 'CrossOrigin', undefined]);
    const status = await new Promise((resolve) =>
      request(`${one.url}/sign-in`, { headers: { Host: 'rebound.example' } }, ({ statusCode }) =>
        resolve(statusCode),
      ).end(),
    );
    expect(status).toBe(403);
    expect((await fetch(`${one.url}/sign-in`)).headers.get('content-security-policy')).toMatch(
      /script-src 'self' 'nonce-[^']+';/,
    );
  });
});

describe('a stored login', () => {
  const loginWith = (token: string, renewAt: number) => ({ token, grant: { subject: 'ada', expiresAt: 0, renewAt } });
  const [due, next] = [loginWith('first', 1), loginWith('second', 2)];

  it('is renewed by one replica of several, and keeps its expiry', async () => {
    const replicas = [1, 2, 3].map(() => new Logins(cluster.admin));
    const cookie = await replicas[0].open(due);
    const ref = recordRef(LOGIN_FORMAT, loginId(cookie));
    const { annotations } = (await cluster.admin.get(SECRETS, ref)).metadata;
    expect(Date.parse(annotations['planedeck.dev/expires-at'])).toBeGreaterThan(Date.now());

    const renew = vi.fn(async () => next);
    expect(await Promise.all(replicas.map((each) => each.renew(cookie, due, renew)))).toEqual([next, next, next]);
    expect(renew).toHaveBeenCalledOnce();
    expect((await cluster.admin.get(SECRETS, ref)).metadata.annotations).toEqual(annotations);
  });

  it('outlasts a renewal that fails, and stays closed if it is closed during one', async () => {
    const [here, there] = [new Logins(cluster.admin), new Logins(cluster.admin)];
    const cookie = await here.open(due);
    await expect(here.renew(cookie, due, () => Promise.reject(new Error('down')))).rejects.toThrow('down');
    expect(await there.find(cookie)).toEqual(due);

    expect(await here.renew(cookie, due, () => there.close(cookie).then(() => next))).toBeUndefined();
    expect(await here.find(cookie)).toBeUndefined();
  });
});
