import { spawn } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { writeKubeconfig } from '@/server/kube/kubeconfig-file';
import type { Kubernetes } from '@/server/sandbox/kubernetes';
import { follow, runCli, startDashboard } from '../support/cli';

const CLUSTER = 'kplane-management';
export const CONTEXT = `kind-${CLUSTER}`;

/** Says that the cluster exists, so that `kplane up` installs into it. */
const KIND = `#!/bin/sh
case "$1 $2" in
  'version ') ;;
  'get clusters') echo ${CLUSTER} ;;
  'get kubeconfig') cat "$HOME/kind.kubeconfig" ;;
  *) echo "This stand-in cannot do: kind $*" >&2; exit 1 ;;
esac
`;

/** The front stands in for ingress-nginx, so its manifest is not fetched, nor its rollout awaited. */
const KUBECTL = `#!/bin/sh
case "$*" in
  apply*' -f https://'*/ingress-nginx/* | *' rollout status deployment/ingress-nginx-controller '*) ;;
  *' -f http'* | *' -k http'*) echo "The tests fetch nothing: kubectl $*" >&2; exit 1 ;;
  *) exec "$REAL_KUBECTL" "$@" ;;
esac
`;

/** A laptop cannot resolve a Service's name. A CI pod could, and would reach a server that is not the test's. */
const NO_CLUSTER_DNS = `import dns from 'node:dns';
import { syncBuiltinESMExports } from 'node:module';
const isLocal = (name) => name === 'localhost' || name === '127.0.0.1';
const notFound = (hostname) =>
  Object.assign(new Error('getaddrinfo ENOTFOUND ' + hostname), { code: 'ENOTFOUND', syscall: 'getaddrinfo', hostname });
const [lookup, promised] = [dns.lookup, dns.promises.lookup];
dns.lookup = (name, ...rest) => (isLocal(name) ? lookup(name, ...rest) : process.nextTick(rest.at(-1), notFound(name)));
dns.promises.lookup = (name, options) => (isLocal(name) ? promised(name, options) : Promise.reject(notFound(name)));
syncBuiltinESMExports();
`;

/** A home folder from which a person runs kplane, kubectl and Planedeck, which share its `~/.kube/config`. */
export function openLaptop(home: string, { apiServer, binaries, pki }: Kubernetes) {
  for (const folder of ['bin', '.kube']) mkdirSync(join(home, folder), { recursive: true });
  const save = (name: string, text: string, mode = 0o600) => {
    writeFileSync(join(home, name), text, { mode });
    return join(home, name);
  };
  save('bin/kind', KIND, 0o700);
  save('bin/kubectl', KUBECTL, 0o700);
  const cluster = { server: apiServer.url, 'certificate-authority-data': readFileSync(pki.caFile, 'base64') };
  const user = {
    'client-certificate-data': readFileSync(pki.admin.certFile, 'base64'),
    'client-key-data': readFileSync(pki.admin.keyFile, 'base64'),
  };
  for (const file of ['kind.kubeconfig', '.kube/config'])
    save(file, writeKubeconfig({ cluster, user }, CONTEXT, CONTEXT));

  const env = {
    // Nothing of the developer's: no KUBECONFIG, no proxy, no XDG folder and no PLANEDECK_* setting.
    ...Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined])),
    HOME: home,
    PATH: join(home, 'bin') + delimiter + process.env.PATH,
    KUBECONFIG: undefined,
    REAL_KUBECTL: binaries.kubectl,
    NODE_OPTIONS: `--import=${pathToFileURL(save('no-cluster-dns.mjs', NO_CLUSTER_DNS))}`,
  };

  /** Resolves to standard output, and fails with all that the program said. */
  async function run(program: string, args: string[]) {
    const child = follow(spawn(program, args, { env, cwd: home, stdio: ['ignore', 'pipe', 'pipe'] }));
    return outputOf([program, ...args], await child.exited, child);
  }

  return {
    env,
    save,
    kplane: (...args: string[]) => run(process.env.PLANEDECK_KPLANE_CLI, args),
    kubectl: (...args: string[]) => run(binaries.kubectl, args),
    async planedeck(...args: string[]) {
      const result = await runCli([...args, '--context', CONTEXT], env);
      return outputOf(['planedeck', ...args], result.code, result);
    },
    serve: (...args: string[]) => startDashboard(['serve', '--context', CONTEXT, ...args], env),
  };
}

function outputOf(command: string[], code: number, { stdout, stderr }): string {
  if (code !== 0) throw new Error(`${command.join(' ')} exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}
