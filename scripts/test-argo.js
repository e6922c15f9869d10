import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ensureBuild, ROOT, run } from './setup.js';
import { checkPrograms, stopOn } from './supplied.js';

/** Argo CD's controller serves its metrics on every address, so it gets a network that has only loopback. */
const OWN_NETWORK = ['-rn', 'sh', '-c', 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', 'sh'];

const faults = checkPrograms({ PLANEDECK_ARGO_CD: "Argo CD's argocd", PLANEDECK_ARGO_REDIS: 'redis-server' });

const crds = process.env.PLANEDECK_ARGO_CRDS;
const missing = ['application-crd.yaml', 'appproject-crd.yaml'].filter((file) => !existsSync(join(crds ?? '', file)));
const wanted = "the folder manifests/crds of Argo CD's source";
if (!crds) faults.push(`Set PLANEDECK_ARGO_CRDS to ${wanted}.`);
else if (missing.length > 0)
  faults.push(`PLANEDECK_ARGO_CRDS is "${crds}", which lacks ${missing.join(' and ')}. Set it to ${wanted}.`);
else process.env.PLANEDECK_ARGO_CRDS = resolve(crds);

if (spawnSync('git', ['--version']).status !== 0) faults.push('Install git.');
if (spawnSync('unshare', [...OWN_NETWORK, 'true']).status !== 0)
  faults.push('"unshare -rn ip link set lo up" fails. This needs Linux with user namespaces, and iproute2.');
stopOn(faults);

await ensureBuild();
// Kubernetes and Helm may have to be fetched, which cannot be done from inside.
run('vitest', ['run', '--project=argo', 'programs']);
const vitest = join(ROOT, 'node_modules/.bin/vitest');
run('unshare', [...OWN_NETWORK, vitest, 'run', '--project=argo', 'scenario', ...process.argv.slice(2)]);
