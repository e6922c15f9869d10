import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:https';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect } from 'vitest';
import { LEASES } from '@/lib/kube/resources';
import { STATE_NAMESPACE } from '@/lib/state';
import { spawnCli } from './cli';

export type KillPoint = [where: 'before' | 'inside' | 'at the CRD in', step: string];

export const killPointsOf = (steps: string[]): KillPoint[] =>
  steps.flatMap((step) => [['before', step], ['inside', step], ...(step === 'swap' ? [['at the CRD in', step]] : [])]);

/** Tells, from the requests that a run makes, when it has reached a point. */
function detector([where, step]: KillPoint) {
  let running;
  return (method: string, url: string, body: string) => {
    if (method === 'PUT' && url.includes('/configmaps/migration-')) {
      const wasInside = running === step;
      running = JSON.parse(JSON.parse(body).data.journal).steps.find(({ state }) => state === 'running')?.name;
      // A step with nothing to write is left by the next entry in the journal.
      return where === 'before' ? running === step : wasInside && running !== step;
    }
    if (where === 'at the CRD in') return method === 'DELETE' && url.includes('/customresourcedefinitions/');
    if (
      /"planedeck.dev\/record":"((older|pending)-)?activity"/.test(body) ||
      /\/configmaps\/(pending-)?activity-/.test(url)
    )
      return false;
    const routine =
      /\/leases\/|dryRun=All/.test(url) || (url.includes('webhookconfigurations') && !/freeze$/.test(step));
    return running === step && method !== 'GET' && !routine && !url.includes('selfsubject');
  };
}

/**
 * A proxy in front of the cluster's real API server, which sends SIGKILL to a process at a chosen point: once the API
 * server has taken the write, and before the process hears that it has. So the product needs no hook for tests.
 */
export async function startTripwire(cluster) {
  const { pki, apiServer } = cluster.kubernetes;
  const ca = readFileSync(pki.caFile);
  let armed;

  const tls = { cert: readFileSync(pki.serving.certFile), key: readFileSync(pki.serving.keyFile) };
  const server = createServer(tls, async (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const victim = armed?.hasReached(method, url, body.toString()) ? armed.child : undefined;
    if (victim) armed = undefined;
    const upstream = request(apiServer.url + url, { method, headers, ca }, (response) => {
      if (victim) return void (response.resume(), victim.kill('SIGKILL'));
      outgoing.writeHead(response.statusCode, response.headers).flushHeaders();
      response.pipe(outgoing);
    });
    upstream.on('error', () => outgoing.destroy()).end(body);
    outgoing.on('close', () => url.includes('watch=true') && upstream.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const kubeconfigOf = (user: string) => {
    const file = join(cluster.directory, `${user}.tripwire.kubeconfig`);
    const text = readFileSync(cluster.kubeconfigs[user], 'utf8');
    writeFileSync(file, text.replace(apiServer.url, `https://127.0.0.1:${server.address().port}`));
    return file;
  };
  const armOn = (child, hasReached) => (armed = { child, hasReached });
  const arm = (child, point: KillPoint) => armOn(child, detector(point));

  return {
    kubeconfigOf,
    arm,
    armOn,
    /** Runs `planedeck migrate`, and resolves once it has been killed at the point. */
    async kill(point: KillPoint, args: string[], user = 'admin') {
      const cli = spawnCli(['migrate', ...args, '--yes', '--kubeconfig', kubeconfigOf(user)]);
      arm(cli.child, point);
      await cli.exited;
      expect(cli.child.signalCode, `${point.join(' ')}\n${cli.stdout}${cli.stderr}`).toBe('SIGKILL');
    },
    /** Spares the wait for the dead run's lock, which one test sits out in full. */
    expireLock: () => cluster.admin.delete(LEASES, { namespace: STATE_NAMESPACE, name: 'planedeck-migration' }),
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}
