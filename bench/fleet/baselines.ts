import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, get } from 'node:https';
import { text } from 'node:stream/consumers';
import { GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import * as kinds from '@/lib/kube/resources';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import type { Kubernetes } from '@/server/sandbox/kubernetes';

export async function kubectl({ binaries }: Kubernetes, kubeconfig: string, args: string[]): Promise<void> {
  if (!binaries.kubectl) throw new Error('The benchmark needs kubectl.');
  const flags = ['--kubeconfig', kubeconfig, '--cache-dir', `${kubeconfig}.cache`];
  const [code] = await once(spawn(binaries.kubectl, [...flags, ...args], { stdio: ['ignore', 'ignore', 2] }), 'close');
  if (code !== 0) throw new Error(`kubectl ${args.join(' ')} failed.`);
}

/** The API server's answer as text, unparsed. */
function fetchRaw({ apiServer, pki }: Kubernetes, token: string, path: string): Promise<string> {
  const agent = new Agent({ ca: readFileSync(pki.caFile) });
  return new Promise((resolve, reject) => {
    get(apiServer.url + path, { agent, headers: { Authorization: `Bearer ${token}` } }, (response) =>
      resolve(
        response.statusCode === 200 ? text(response) : Promise.reject(new Error(`${path}: ${response.statusCode}`)),
      ),
    ).on('error', reject);
  });
}

const LISTS = [
  CONTROL_PLANES,
  ENDPOINTS,
  HTTP_ROUTES,
  GRANTS,
  kinds.CONFIG_MAPS,
  kinds.NAMESPACES,
  kinds.ROLE_BINDINGS,
  kinds.SECRETS,
];

/** The lists that grow with the fleet, all at once and in pages of 2,000, without parsing them. */
export function fetchLists(kubernetes: Kubernetes, token: string): Promise<unknown> {
  return Promise.all(
    LISTS.map(async (resource) => {
      for (let next: string | undefined = ''; next !== undefined;) {
        const query: string = new URLSearchParams({ limit: '2000', continue: next }).toString();
        const page = await fetchRaw(kubernetes, token, `${kinds.resourcePath(resource)}?${query}`);
        next = /"continue":"([^"]+)"/.exec(page.slice(0, 1_000) + page.slice(-1_000))?.[1];
      }
    }),
  );
}

export async function countWatches(kubernetes: Kubernetes, token: string): Promise<number> {
  const metrics = await fetchRaw(kubernetes, token, '/metrics');
  const lines = metrics.matchAll(/^apiserver_longrunning_requests\{.*verb="WATCH".*\} (\d+)$/gm);
  return [...lines].reduce((sum, [, count]) => sum + Number(count), 0);
}
