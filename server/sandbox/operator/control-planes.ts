import { resolveUrl } from '@/lib/endpoints/urls';
import { NAME_LABEL, OPERATOR_FINALIZER } from '@/lib/kplane';
import { labelFault } from '@/lib/kube/dns';
import type { Ref } from '@/lib/kube/object';
import { NAMESPACES, SECRETS } from '@/lib/kube/resources';
import { kubeconfigSecret, managementNamespace } from '@/lib/names/operator';
import { effectivePolicy, hasOperatorFinalizer, pathOf } from '@/lib/schemas/control-plane';
import { CLASSES, CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { OperatorContext } from './context';
import { ensureKubeconfig, reaches } from './credentials';
import { expose } from './gateway';
import { notReady, writeStatus, type Readiness } from './status';

const REQUEUE_MS = 2_000;

function secretOf({ naming }: OperatorContext, { metadata }: ControlPlane): Required<Ref> {
  return { namespace: managementNamespace(metadata, naming).value, name: kubeconfigSecret(metadata.name).value };
}

/** Does whatever the object says, to whichever path and namespace it names. What it throws reaches no status. */
export async function reconcileControlPlane(context: OperatorContext, found: ControlPlane): Promise<number | void> {
  const { client, cache } = context;
  let controlPlane = found;
  const report = (readiness: Readiness, fields: object = {}): Promise<void> =>
    writeStatus(client, CONTROL_PLANES, controlPlane, readiness, {
      endpoint: undefined,
      kubeconfigSecretRef: undefined,
      ...fields,
    });

  const { metadata, spec } = controlPlane;
  const clusterPath = pathOf(controlPlane);
  const fault = labelFault(clusterPath);
  if (fault) return report(notReady('InvalidClusterPath', `The cluster path "${clusterPath}" ${fault}.`));
  if (metadata.deletionTimestamp) return finalize(context, metadata);

  if (!hasOperatorFinalizer(controlPlane)) {
    controlPlane = await setFinalizers(context, controlPlane, [...(metadata.finalizers ?? []), OPERATOR_FINALIZER]);
  }
  const secret = secretOf(context, controlPlane);
  if (!(await client.get(NAMESPACES, { name: secret.namespace })))
    await client.create(NAMESPACES, { metadata: { name: secret.namespace, labels: { [NAME_LABEL]: metadata.name } } });

  const className = spec.classRef?.name;
  const itsClass = className ? cache.classes.get({ name: className }) : undefined;
  if (className && !itsClass) return report(notReady('ClassNotFound', `There is no class named "${className}".`));
  if (spec.mode === 'Dedicated')
    return report(notReady('ModeNotSupported', 'Only Virtual control planes are supported.'));
  const gateway = itsClass?.spec.gateway;
  if (gateway && !spec.endpointRef?.name) return expose(client, controlPlane, gateway);

  const endpoint = cache.endpointOf(controlPlane);
  const [internal, external] = (['internal', 'external'] as const).map(
    (kind) => endpoint && resolveUrl(endpoint, kind, { clusterPath, hasGateway: gateway !== undefined }),
  );
  if (!internal || !external) {
    await report(notReady('EndpointPending', 'Waiting for an Endpoint with an internal URL.'));
    return REQUEUE_MS;
  }
  if (!internal.url || !external.url) throw new Error('The Endpoint holds something that is not a URL.');
  if (!reaches(internal.url)) {
    await report(notReady('Bootstrapping', `There is no such host: ${internal.url}`));
    return REQUEUE_MS;
  }

  const urls = { internal: internal.url, external: external.url, hasGateway: gateway !== undefined };
  await ensureKubeconfig(context, controlPlane, secret, urls);
  return report(
    { ready: true, reason: 'Reconciled', message: 'The control plane is ready.' },
    { endpoint: internal.url, kubeconfigSecretRef: secret },
  );
}

async function finalize(context: OperatorContext, ref: Ref): Promise<void> {
  const { client, clusters } = context;
  const controlPlane = await client.get(CONTROL_PLANES, ref);
  if (!controlPlane?.metadata.deletionTimestamp || !hasOperatorFinalizer(controlPlane)) return;
  const { metadata, spec } = controlPlane;
  const itsClass = spec.classRef?.name ? await client.get(CLASSES, { name: spec.classRef.name }) : undefined;
  if (effectivePolicy(controlPlane, itsClass).policy === 'Destroy') await clusters.destroy(pathOf(controlPlane));

  const secret = secretOf(context, controlPlane);
  await client.delete(SECRETS, secret).catch(() => undefined);
  await client.delete(NAMESPACES, { name: secret.namespace }).catch(() => undefined);
  await setFinalizers(context, controlPlane, metadata.finalizers?.filter((name) => name !== OPERATOR_FINALIZER) ?? []);
}

function setFinalizers(
  { client }: OperatorContext,
  { metadata }: ControlPlane,
  finalizers: string[],
): Promise<ControlPlane> {
  return client.patch(CONTROL_PLANES, metadata, {
    metadata: { finalizers, resourceVersion: metadata.resourceVersion },
  });
}
