import { GATEWAY_CLASSES, GATEWAYS } from '@/lib/gateway/kinds';
import { resource } from '@/lib/kube/resources';
import { LOOPBACK } from '@/server/sandbox/ports';
import { condaProgram } from '../support/conda';
import { fromManual } from './manual';

const INGRESS_CLASSES = resource('networking.k8s.io/v1', 'IngressClass', 'ingressclasses');

/**
 * Runs Traefik with one of its Kubernetes providers. The entry points `web` and `websecure` have Traefik's defaults, and
 * `uploads` has the manual's setting.
 */
export async function startTraefik({ supervisor, kubeconfig }, provider: string, { plainPort, port, uploadPort }) {
  const program = await condaProgram('traefik', 'traefik=3.7');
  if (!program) throw new Error('This suite needs micromamba, mamba, conda, or traefik on PATH.');
  return supervisor.start(`traefik-${provider}`, '/usr/bin/env', [
    `KUBECONFIG=${kubeconfig}`,
    program,
    '--global.checknewversion=false',
    '--global.sendanonymoususage=false',
    `--providers.${provider}`,
    ...Object.entries({ web: plainPort, websecure: port, uploads: uploadPort }).map(
      ([name, each]) => `--entryPoints.${name}.address=${LOOPBACK}:${each}`,
    ),
    fromManual({ '--entryPoints.websecure.': '--entryPoints.uploads.' }).trim(),
  ]);
}

/** Adds what Traefik's own chart would: its two classes, and a Gateway with a listener for each entry point. */
export async function addTraefikObjects(admin, namespace: string, secretName: string, { plainPort, port, uploadPort }) {
  const metadata = { name: 'traefik' };
  await admin.create(INGRESS_CLASSES, { metadata, spec: { controller: 'traefik.io/ingress-controller' } });
  await admin.create(GATEWAY_CLASSES, { metadata, spec: { controllerName: 'traefik.io/gateway-controller' } });
  const secure = { protocol: 'HTTPS', tls: { certificateRefs: [{ name: secretName }] } };
  const listeners = [
    { name: 'web', port: plainPort, protocol: 'HTTP' },
    { name: 'websecure', port, ...secure },
    { name: 'uploads', port: uploadPort, ...secure },
  ];
  await admin.create(GATEWAYS, {
    metadata: { ...metadata, namespace },
    spec: { gatewayClassName: 'traefik', listeners },
  });
}
