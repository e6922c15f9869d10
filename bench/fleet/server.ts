import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

/** The production build, as a process of its own. */
export interface Server {
  url: string;
  tokens: Record<string, string>;
  get(user: string, path: string): Promise<Response>;
  metric(name: string): Promise<number>;
  stop(): Promise<unknown>;
}

/** `folder` is that of another build. */
export async function startServer(
  kubeconfig: string,
  tokens: Record<string, string>,
  flags = ['--port=0'],
  folder = '.',
): Promise<Server> {
  const args = [join(folder, 'dist/planedeck.js'), 'serve', '--kubeconfig', kubeconfig, '--metrics-port=0', ...flags];
  const child = spawn(process.execPath, [...(process.env.BENCH_NODE_FLAGS?.split(' ') ?? []), ...args]);
  const exited = once(child, 'close');
  let [output, complaints] = ['', ''];
  child.stdout.on('data', (chunk) => (output += chunk));
  child.stderr.on('data', (chunk) => (complaints = (complaints + chunk).slice(-2_000)));
  await new Promise<void>((resolve, reject) => {
    child.stdout.on('data', () => /ready at \S+\s/.test(output) && resolve());
    exited.then(() => reject(new Error(`Planedeck stopped: ${complaints}`)), reject);
  });
  const url = /ready at (\S+)/.exec(output)?.[1] ?? '';
  const metrics = `http://127.0.0.1:${/Metrics are on port (\d+)/.exec(output)?.[1]}/metrics`;

  return {
    url,
    tokens,
    async get(user, path) {
      const response = await fetch(`${url}/api/v1${path}`, { headers: { Authorization: `Bearer ${tokens[user]}` } });
      if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
      return response;
    },
    metric: async (name) => Number(new RegExp(`^${name} (\\S+)`, 'm').exec(await (await fetch(metrics)).text())?.[1]),
    stop: () => (child.kill(), exited),
  };
}

const FILTERS = ['', 'q=dev', 'q=team-4+prod', 'q=nothing', 'status=pending', 'label=env%3Dprod', 'class=edge'];
const SORTS = ['namespace', '-name', 'status', 'class', 'age'];

/** The first page under one of 35 pairs of a filter and a sort. */
export async function firstPage(server: Server, index: number): Promise<unknown> {
  const query = `${FILTERS[index % FILTERS.length]}&sort=${SORTS[index % SORTS.length]}`;
  return (await server.get('admin', `/control-planes?${query}`)).json();
}
